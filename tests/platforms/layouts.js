// The public structs and enums as the C compiler sees them, to hold a binding's copies to.
import assert from 'node:assert/strict';

import { folder } from '../support/processes.js';
import { run } from './support.js';

const INCLUDES = ['client', 'replay', 'sandbox', 'script']
  .map((name) => `#include <volley/${name}.h>\n`).join('');

/** `window_ticks` and `WindowTicks` are one name. */
const plain = (name) => name.replaceAll('_', '').toLowerCase();

async function readHeaders() {
  const tree = JSON.parse(await run('clang',
    ['-Iinclude', '-fsyntax-only', '-Xclang', '-ast-dump=json', '-x', 'c', '-'],
    { input: INCLUDES }));
  const members = (kind, memberKind) => Object.fromEntries(tree.inner
    .filter((node) => node.kind === kind && node.name?.startsWith('volley_') && node.inner)
    .map((node) => [node.name,
      node.inner.filter((member) => member.kind === memberKind).map((member) => member.name)]));

  const lines = [
    ...Object.entries(members('RecordDecl', 'FieldDecl')).flatMap(([type, fields]) => [
      `printf("${type} size %zu\\n", sizeof(struct ${type}));`,
      ...fields.map((field) => `printf("${type} ${plain(field)} %zu %zu\\n", ` +
        `offsetof(struct ${type}, ${field}), sizeof(((struct ${type} *)0)->${field}));`)]),
    ...Object.entries(members('EnumDecl', 'EnumConstantDecl')).flatMap(([type, names]) =>
      names.map((name) => `printf("${type} ${plain(name.split('_').at(-1))} %d\\n", ${name});`)),
  ];
  const program = `${folder()}/layouts`;
  await run('cc', ['-Iinclude', '-x', 'c', '-', '-o', program],
    { input: `${INCLUDES}#include <stdio.h>\nint main(void) {\n${lines.join('\n')}\n}` });
  return (await run(program, [])).trim().split('\n');
}

/**
 * `listed` has lines of "TYPE size BYTES", "TYPE FIELD OFFSET BYTES" and "TYPE ENUMERATOR VALUE".
 * Each type that it names must be whole, but for volley_rules, of which a binding reads the start.
 */
export async function assertLayouts(listed, typeCount) {
  const lines = listed.trim().split('\n').map((line) => line.replace(/ \S+/, plain));
  const typeOf = (line) => line.split(' ')[0];
  const types = new Set(lines.map(typeOf));
  assert.equal(types.size, typeCount);
  const inC = await readHeaders();
  for (const type of types) {
    const [own, wanted] = [lines, inC].map((all) => all.filter((line) => typeOf(line) === type));
    if (type === 'volley_rules') assert.deepEqual(own.slice(1), wanted.slice(1, own.length));
    else assert.deepEqual(own, wanted);
  }
}

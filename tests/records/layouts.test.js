// A change to the layout of a public struct is noticed, so that no built program misreads it.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { after, test } from 'node:test';

import { Process, stopAll } from '../support/processes.js';

after(stopAll);

const HEADERS = ['replay', 'session', 'shooter', 'state']
  .map((name) => `#include <volley/${name}.h>`);
const [, ...PINNED] = readFileSync('tests/fixtures/layouts.txt', 'utf8').split('\n\n');

function assertionsFor(paragraph) {
  const [type, size, ...fields] = paragraph.trim().split(/\s+/);
  const conditions = [`sizeof(${type}) == ${size}`,
    ...fields.map((field) => `offsetof(${type}, ${field.replace('@', ') == ')}`)];
  return conditions.map((condition) => `_Static_assert(${condition}, "${condition}");`);
}

const compile = (paragraphs) => new Process('cc', ['-Iinclude', '-fsyntax-only', '-xc', '-'],
  { input: [...HEADERS, ...paragraphs.flatMap(assertionsFor)].join('\n') });

test('the public structs have their pinned layouts', async () => {
  assert.ok(PINNED.length > 15);
  await compile(PINNED).output();
});

test('a field that has moved would be noticed', () =>
  compile(['volley_event 24 id@8']).fails(1, /offsetof\(volley_event, id\) == 8/));

// What `volley build` takes, and what it refuses.
import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import { after, test } from 'node:test';

import { Process, folder, stopAll, volley } from '../support/processes.js';

after(stopAll);

const source = (top, body = '') => `#include <volley/rules.h>
${top}
static void *create(const void *content, uint64_t seed) { static int game; return &game; }
static bool step(void *game, const volley_step *tick) { ${body} return true; }
const volley_rules *volley_game(void) {
    static volley_rules rules;
    rules.name = "tiny", rules.input_size = 1, rules.create = create, rules.step = step;
    return &rules;
}`;

const build = (place, ...args) =>
  volley('build', '--wasm-only', '-o', `${place}/out/game`, ...args);
const versionOf = async (process) => (await process.output()).match(/version (\d+)/)[1];

async function fromText(body) {
  const place = folder({ 'in.wat': `(module ${body})` });
  await new Process('wat2wasm', ['--no-check', 'in.wat', '-o', 'in.wasm'], { cwd: place })
    .output();
  return build(place, `${place}/in.wasm`);
}

const gameWith = (step, top = '') => `${top} (memory 1) (func (export "volley_declare"))
  (func (export "volley_create") (param i64) (result i32) i32.const 1)
  (func (export "volley_step") (param i32) (result i32) ${step} i32.const 1)`;

test('the version follows the code, and not how or where the file was saved', async () => {
  const text = source('', '*(int *)game += STEP;');
  const saved = `\ufeff${text.replaceAll('\n', '\r\n')}`;
  const [first, second] = [folder({ 'a.c': text }), folder({ 'mes règles.c': saved })];
  const version = await versionOf(build(first, `${first}/a.c`, '-D', 'STEP=1'));
  assert.equal(await versionOf(build(second, '-DSTEP=1', `${second}/mes règles.c`)), version);
  assert.notEqual(await versionOf(build(second, `${first}/a.c`, '-DSTEP=2')), version);
  assert.equal(await versionOf(build(second, `${first}/out/game.wasm`)), version);

  const built = readFileSync(`${first}/out/game.wasm`);
  const changed = folder({ 'game.wasm': Buffer.concat([built, Buffer.from('\0\x02\x01x')]) });
  await build(changed, `${changed}/game.wasm`).fails(1, /has been changed since/);
  await build(first, `${first}/a.c`).fails(1, /a\.c:4:.*undeclared identifier 'STEP'/);
  assert.deepEqual(readFileSync(`${first}/out/game.wasm`), built);
});

test('each import that Volley does not offer is refused by name', async () => {
  const place = folder({
    'a.c': source('#include <unistd.h>\nvoid play_sound(int);', 'play_sound(1); sleep(1);'),
  });
  await build(place, `${place}/a.c`).fails(1, /play_sound \(from "env"\)[^]*poll_oneoff/);
  assert.ok(!existsSync(`${place}/out`));
});

test('a wasm that cannot be sandboxed is refused with the reason', async () => {
  await (await fromText(gameWith(''))).output();
  const rows = [
    ['(memory 1)', /does not export volley_declare/],
    [gameWith('').replace('i64', 'i32'), /volley_create has the signature \(i:i\).*\(I:i\)/],
    [gameWith('v128.const i32x4 0 0 0 0 drop'), /volley_step .*SIMD/],
    [gameWith('', '(import "volley" "emit" (func))'), /emit \(from "volley"\)/],
    [gameWith('', '(import "env" "base" (global i32))'), /imported memory, table or global/],
    [gameWith('').replace('memory 1', 'memory 1024'), /64 MB.*--memory-mb 64/],
    [gameWith('i64.const 0 '.repeat(9000) + 'drop '.repeat(9000)), /over 8000 locals and operands/],
    // These would reach the fuel, the frames and the helpers that the instrumenter adds.
    [gameWith('i64.const 1 global.set 0'), /volley_step is damaged/],
    [gameWith('i32.const 0 local.set 1'), /volley_step is damaged/],
    [gameWith('i32.const 0 br 1'), /volley_step is damaged/],
    [gameWith('i32.const 0 call 3'), /volley_step is damaged/],
  ];
  for (const [text, pattern] of rows) await (await fromText(text)).fails(1, pattern);

  const place = folder({ 'text.wasm': 'hello', 'cut.wasm': '\0asm\x01\0\0\0\x01\x05' });
  await build(place, `${place}/text.wasm`).fails(1, /not a WebAssembly module/);
  await build(place, `${place}/cut.wasm`).fails(1, /cut short or damaged/);
  await build(place, `${place}/cut.wasm`, '-O2').fails(2, /must be the only source/);
  await build(place, 'rules.rs').fails(1, /rules\.rs is not a \.c/);
});

// volley-wasm and the volley-web package as installed, in Node, with a game that misbehaves.
import assert from 'node:assert/strict';
import { webcrypto } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { after, test } from 'node:test';
import { pathToFileURL } from 'node:url';

import { BUILD, folder, stopAll, volley } from '../support/processes.js';
import { openStudio } from './studio.js';

after(stopAll);

const [PRINT, FAIL_ASSERTION, OVERFLOW_STACK, EXIT, GROW_MEMORY] = [201, 202, 203, 204, 205];
const SOURCE = resolve('tests/web/faulty_game.c');
const REPLAY = 'tests/fixtures/desync-1/match.vrp';

const { project, shell } = await openStudio();
await shell(`volley-wasm -c -o rules.o "${SOURCE}"; volley-wasm -o game.wasm rules.o`).output();
const { loadGame } = await import(pathToFileURL(`${project}/node_modules/volley-web/index.js`));
const wasm = readFileSync(`${project}/game.wasm`);

const pressing = (value) => (input) => input.setUint8(0, value);

test('a game exports what it marks, keeps its names, and takes only what it calls', async () => {
  const game = await loadGame(wasm);
  assert.deepEqual([game.name, game.version, game.inputSize, game.packs], ['adder', 3, 1, []]);
  assert.equal(game.lend(['é'], game.exports.own_functions), 1 + 2 + 2);
  const names = Object.keys(game.exports).filter((name) => !name.startsWith('volley_web_'));
  assert.deepEqual(names.sort(),
    ['_initialize', 'memory', 'own_functions', 'scores', 'volley_game']);
  assert.ok(wasm.length < 250_000, `${wasm.length} bytes: the VM or the shooter has come along`);
});

test('a game may use errno, and the containers of C++', async () => {
  writeFileSync(`${project}/parse.c`, `
    #include <errno.h>
    #include <stdlib.h>
    #include <volley/rules.h>
    VOLLEY_EXPORT int overflows(const char *text) {
        errno = 0;
        strtol(text, NULL, 10);
        return errno == ERANGE;
    }`);
  writeFileSync(`${project}/words.cpp`, `
    #include <cmath>
    #include <string>
    #include <vector>
    #include <volley/rules.h>
    static std::vector<std::string> words = {"made before any call"};
    extern "C" VOLLEY_EXPORT int add_word(const char *word) {
        words.emplace_back(word);
        return words.front().size() + words.back().size();
    }`);
  await shell('volley-wasm -o mixed.wasm rules.o parse.c words.cpp').output();
  const game = await loadGame(readFileSync(`${project}/mixed.wasm`));
  assert.deepEqual(['12', '9'.repeat(30)].map((text) => game.lend([text], game.exports.overflows)),
    [0, 1]);
  assert.equal(game.lend(['four'], game.exports.add_word), 20 + 4);
});

test('a wasm-opt on the PATH is not run, and the code is optimised without it', async () => {
  const tools = folder();
  writeFileSync(`${tools}/wasm-opt`, '#!/bin/sh\nexit 1\n', { mode: 0o755 });
  const sizeWith = async (level) => {
    await shell(`PATH="${tools}:$PATH" volley-wasm ${level} -o level.wasm "${SOURCE}"`).output();
    return readFileSync(`${project}/level.wasm`).length;
  };
  assert.equal(await sizeWith(''), wasm.length);
  assert.ok(await sizeWith('-O0') > await sizeWith('-O3'));
});

test('a match takes settings and inputs, and gives events, hashes and a result', async () => {
  const game = await loadGame(wasm);
  const [events, hashes] = [[], []];
  const session = game.playOffline({
    player: 'Zoë', settings: { ticks: 4 }, seed: 2n ** 64n - 1n, partner: 'local',
    input: (input, { seat }) => input.setUint8(0, seat ? GROW_MEMORY : 1),
    onEvent: (event) => events.push(event),
    onConfirmed: (tick, hash) => (hashes[tick] = hash),
  });
  const status = await session.ended;
  // The first tick has no input.
  assert.deepEqual(status.result, { outcome: 'victory', teamScore: 618, scores: [3, 615] });
  assert.equal(game.view(game.exports.scores(session.state)).getUint32(4, true), 615);
  assert.deepEqual([status.phase, status.seat, status.players, status.settings, status.seed],
    ['over', 0, ['Zoë', ''], { ticks: 4 }, '18446744073709551615']);
  assert.equal(hashes[4], status.confirmedHash);
  assert.deepEqual(events[0],
    { type: 7, id: 2 ** 32 - 3, seat: 0, x: 0, y: 0, value: 1, tick: 2, certainty: 'predicted' });
  assert.equal(events.filter(({ certainty }) => certainty === 'confirmed').length, 6);
  session.close();
  session.close();
  assert.deepEqual([session.state, session.address], [0, 0]);
});

test('an integer that a number cannot hold is a bigint, in settings and in a result', async () => {
  const game = await loadGame(wasm);
  const settings = {
    ticks: 2, bonus: 76561198012345677n,
    others: [2 ** 53 - 1, -(2n ** 63n), 0.5, '"76561198012345677'],
  };
  const session = game.playOffline({ settings, input: pressing(2), partner: 'none' });
  const status = await session.ended;
  assert.deepEqual(status.result,
    { outcome: 'victory', teamScore: 76561198012345679n, scores: [2, 0] });
  assert.deepEqual(status.settings, settings);
  session.close();
});

test('wrong options and files are refused, with the reason', async () => {
  const game = await loadGame(wasm);
  globalThis.crypto ??= webcrypto; // `connect` is for browsers, and Node.js 18 lacks this.
  const connect = (options) => () =>
    game.connect({ server: 'http://127.0.0.1/', match: 'm', ...options });
  assert.throws(() => game.playOffline({ settings: { ticks: 0 } }), /ticks/);
  assert.throws(() => game.playOffline({ settings: { text: 'x'.repeat(2000) } }), /1024/);
  assert.throws(() => game.playOffline({ pack: 'nonesuch' }), /nonesuch/);
  assert.throws(connect({ server: 'localhost:7780' }), /must start with http/);
  assert.throws(connect({ server: ['ws://127.0.0.1/', 'ftp://127.0.0.1/'] }), /must start with/);
  assert.throws(connect({ server: [] }), /from 1 to 16 addresses/);
  assert.throws(connect({ match: undefined }), /needs a name/);
  assert.throws(connect({ match: 'a\0b' }), /NUL/);
  for (const seed of [2 ** 60, -1, 2n ** 64n]) assert.throws(connect({ seed }), /a seed is from/);
  assert.throws(connect({ seat: 4 }), /no seat 4/);
  assert.throws(connect({ windowTicks: 1.5 }), /windowTicks/);
  assert.throws(connect({ windowTicks: 121 }), /from 1 to 120/);
  assert.throws(connect({ ticket: new Uint8Array(3) }), /16 bytes/);
  assert.throws(() => game.openReplay(readFileSync(REPLAY)), /not 'adder'/);
  const anotherModule = readFileSync(`${BUILD}/clients/web/pkg/bs_bg.wasm`);
  await assert.rejects(loadGame(anotherModule), /volley-wasm/);
  await shell(`volley-wasm "${SOURCE}"`).fails(2, /Usage/);
  await shell(`volley-wasm -ffast-math -o fast.wasm "${SOURCE}"`).fails(1, /desync/);
  await shell('echo "int x;" >empty.c; volley-wasm -o empty.wasm empty.c').fails(1, /volley_game/);
});

test('a game prints to the console, and one that traps fails its sessions', async ({ mock }) => {
  const [log, error] = ['log', 'error'].map((name) => mock.method(console, name, () => {}).mock);
  const play = async (order) =>
    (await loadGame(wasm)).playOffline({ input: pressing(order), partner: 'none' }).ended;
  assert.equal((await play(PRINT)).phase, 'over');
  assert.deepEqual(log.calls[0].arguments, ['the time is 0']);
  for (const [order, reason] of [
    [FAIL_ASSERTION, /unreachable/], [OVERFLOW_STACK, /out of bounds/], [EXIT, /exit\(3\)/],
  ]) {
    const { phase, message } = await play(order);
    assert.equal(phase, 'failed');
    assert.match(message, reason);
  }
  assert.match(error.calls[0].arguments[0], /order != FAIL_ASSERTION/);
});

test('an error in a callback is reported, and the match goes on', async () => {
  writeFileSync(`${project}/throws.js`, `
    import { readFileSync } from 'node:fs';
    import { loadGame } from 'volley-web';
    const errors = new Set();
    process.on('uncaughtException', ({ message }) => errors.add(message));
    const game = await loadGame(readFileSync('game.wasm'));
    const session = game.playOffline({
      partner: 'none',
      input(input) { input.setUint8(0, 1); session.close(); },
      onEvent() { throw new Error('a typo'); },
    });
    const { result } = await session.ended;
    const closing = game.playOffline({ partner: 'none', onConfirmed: () => closing.close() });
    await closing.ended;
    console.log(JSON.stringify({ errors: [...errors], score: result.teamScore }));`);
  assert.deepEqual(await shell('node throws.js').result(),
    { errors: ['input and onStep may only read the session', 'a typo'], score: 9 });
});

test('a replay steps and seeks through the states that the server recorded', async () => {
  const game = await loadGame(readFileSync(`${BUILD}/clients/web/game.wasm`));
  const replay = game.openReplay(readFileSync(REPLAY));
  const log = volley('replay', 'hashes', REPLAY);
  await log.output();
  const last = log.lines.at(-1).tick;
  assert.deepEqual([replay.status.tickCount, replay.status.damaged], [last, false]);
  const joins = replay.step().filter(({ type }) => type === 1);
  assert.deepEqual(joins.map(({ seat, tick }) => [seat, tick]), [[0, 1], [1, 1]]);
  for (const tick of [last, 5, last]) {
    replay.seek(tick);
    assert.equal(replay.status.tick, tick);
  }
  assert.throws(() => replay.step(), /ends at tick/);
  assert.throws(() => replay.seek(-1), RangeError);
  replay.close();
  assert.throws(() => replay.step(), /closed/);
});

test('the types take a right call, and refuse a wrong one', async () => {
  writeFileSync(`${project}/typed.ts`, `
    import { loadGame, type Status } from 'volley-web';
    const game = await loadGame<{ scores(state: number): number }>('game.wasm');
    const session = game.connect({ server: '.', match: 'm', input: (it) => it.setInt8(0, 1) });
    const status: Status = await session.ended;
    game.view(game.exports.scores(session.state)).getUint32(status.seat ?? 0, true);
    // @ts-expect-error
    game.connect({ server: '.', match: 'm', seat: 4 });
    // @ts-expect-error
    game.exports.nonesuch();`);
  await shell(`"${resolve('node_modules/.bin/tsc')}" --noEmit --strict --target es2022 \
    --module nodenext typed.ts`).output();
});

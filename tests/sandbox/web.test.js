// The volley-web package with a sandboxed game, in Node.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { after, mock, test } from 'node:test';
import { pathToFileURL } from 'node:url';

import { BUILD, stopAll } from '../support/processes.js';
import { buildGame, wasmOf } from './games.js';

after(stopAll);

const { loadGame } = await import(pathToFileURL(`${BUILD}/clients/web/volley-web/index.js`));
const game = await loadGame(readFileSync(wasmOf(await buildGame('hazards'))));
const log = mock.method(console, 'log', () => {}).mock;

const play = (settings, options) => game.playOffline({ settings, seed: 5, ...options });

test('a front end calls functions, and reads and writes memory', async () => {
  const session = play({ ticks: 3 }, { player: 'Zoë' });
  await session.ended;
  const sandbox = game.sandbox(session.state);
  assert.deepEqual([game.name, game.sandboxed], ['hazards', true]);
  assert.equal(sandbox.call('hazards_multiply', 3, 0.5), 1.5);
  assert.equal(sandbox.callBigInt('hazards_negate', 2n ** 62n + 1n), -(2n ** 62n) - 1n);
  const fields = sandbox.call('hazards_tamper', sandbox.address, 4e9);
  assert.deepEqual([...new Uint32Array(sandbox.read(fields, 8))], [3, 4e9]);
  sandbox.write(fields, sandbox.read(fields + 4, 4));
  sandbox.write(fields + 4, Uint32Array.of(1, 70_000).subarray(1));
  assert.deepEqual([...new Uint32Array(sandbox.read(fields, 8))], [4e9, 70_000]);
  const name = sandbox.call('hazards_player', 0);
  assert.deepEqual([sandbox.text(name), sandbox.text(0)], ['Zoë', '']);
  sandbox.write(name, new TextEncoder().encode(`${'é'.repeat(400)}\0`));
  assert.equal(sandbox.text(name), 'é'.repeat(400));
  session.close();
});

test('its mistakes are refused, with the reason', async () => {
  const session = play({ ticks: 1 });
  await session.ended;
  const sandbox = game.sandbox(session.state);
  assert.throws(() => sandbox.call('nonesuch'), /nonesuch/);
  assert.throws(() => sandbox.call('hazards_negate'), /argument/);
  assert.throws(() => sandbox.call('hazards_negate', '1'), /argument 1 must be a number/);
  assert.throws(() => sandbox.call('hazards_hang'), /loop_forever/);
  assert.throws(() => sandbox.read(2 ** 31 - 4, 4), /memory/);
  assert.throws(() => sandbox.read(-1, 4), RangeError);
  assert.throws(() => sandbox.write(2 ** 30, new Uint8Array(1)), /memory/);
  assert.throws(() => sandbox.write(sandbox.address, 'text'), /not a buffer/);
  assert.throws(() => game.exports, /game\.sandbox/);
  assert.throws(() => game.sandbox(0), /not the state/);
  assert.equal(sandbox.call('hazards_negate', 1), -1);
  session.close();
  assert.throws(() => sandbox.call('hazards_negate', 1), /not the state/);
});

test('nothing that it does changes a hash', async () => {
  function tamper(state) {
    const sandbox = game.sandbox(state);
    sandbox.write(sandbox.call('hazards_tamper', sandbox.address, 1), Uint8Array.of(99));
  }
  const hashesOf = async (look) => {
    const hashes = [];
    const session = play({ hazard: 'growth', ticks: 30 }, {
      input(input, { state, tick }) {
        look(state);
        input.setUint8(0, tick);
      },
      onStep: look,
      onUpdate: () => look(session.state),
      onConfirmed: (tick, hash) => (hashes[tick] = hash),
    });
    await session.ended;
    return hashes;
  };
  const [left, tampered] = await Promise.all([() => {}, tamper].map(hashesOf));
  assert.equal(new Set(left.slice(1)).size, 30);
  assert.deepEqual(tampered, left);
});

test('a trap ends its session and no other, and printing reaches the console', async () => {
  const hazards = ['none', 'loop_forever', 'recurse_forever', 'write_past_memory', 'divide_by_zero',
    'overflow_stack', 'exhaust_memory', 'call_wild_pointer'];
  const [bystander, ...trapped] =
    await Promise.all(hazards.map((hazard) => play({ hazard, ticks: 70 }).ended));
  assert.equal(bystander.result.outcome, 'victory');
  trapped.forEach(({ phase, result, message }, index) => {
    assert.deepEqual([phase, result.outcome], ['over', 'abandoned']);
    assert.ok(message.includes(hazards[index + 1]), message);
  });
  assert.deepEqual(log.calls.map((call) => call.arguments[0]),
    hazards.map(() => 'one tick is left before tick 60'));
});

// The sandboxed test games, and real matches of them.
import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';

import { serveAdmin } from '../server/support.js';
import { BUILD, Process, agree, folder, until, volley } from '../support/processes.js';

/** Returns the path of a module from games/. */
export const buildGame = async (name) =>
  (await new Process('tests/sandbox/games/build', [BUILD, name]).output()).trim();

/** The `lua` game, and the options that make a server play games/swarm on it. */
export const LUA = `${BUILD}/sim/lua/lua.so`;
export const SWARM = ['--pack', 'tests/sandbox/games/swarm'];

export const wasmOf = (module) => module.replace(/\.so$/, '.wasm');

export const inMatch = (name) => (line) => line.match === name;

/** A server whose bots reach it with a round trip of 100 ms, jitter and 5% loss. */
export async function serveGame(module, ...args) {
  const data = args.includes('--data') ? [] : ['--data', folder()];
  const server =
    await serveAdmin(['--game', module, '--busy-percent', 100, '--seed', 1, ...data, ...args]);
  const { port } = await volley('relay', '--port', 0, '--connect', server.address)
    .event('listening');
  const badLink = `127.0.0.1:${port}`;
  const bot = (match, ...more) => volley('bot', '--game', module, '--connect', badLink,
    '--match', match, '--json', '--progress', ...more);
  return Object.assign(server, { module, badLink, bot });
}

/** Waits for a match to end. Returns its result, whose `replay` is the path of a copy. */
export async function resultOf(server, match) {
  const result = await until(async () => (await server.ask('results')).find(inMatch(match)));
  const response = await server.admin(`replays/${result.replay}`);
  assert.equal(response.status, 200);
  const replay = `${folder()}/match.vrp`;
  writeFileSync(replay, Buffer.from(await response.arrayBuffer()));
  return { ...result, replay };
}

/** Requires that the bots, the server and the replay agree, and that nobody has desynced. */
export async function assertInStep(server, match, bots) {
  const figures = await agree(...bots);
  const result = await resultOf(server, match);
  assert.deepEqual([result.hash, result.tick, result.desyncs],
    [figures[0].hash, figures[0].confirmed_tick, 0]);
  assert.match(await volley('replay', 'verify', '--game', server.module, result.replay).output(),
    new RegExp(`all ${result.tick} ticks agree`));
  return { ...result, figures };
}

/** Two bots play a match to its end, with rollbacks and no desync. */
export async function playMatch(server, match, setup) {
  await server.create(match, setup);
  const bots = [1, 2].map((seed) => server.bot(match, '--seed', seed));
  const result = await assertInStep(server, match, bots);
  assert.ok(result.figures.every(({ rollbacks }) => rollbacks > 0), 'a bot never rolled back');
  return result;
}

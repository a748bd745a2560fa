// A sandboxed game's states, and what the desync tools make of them.
import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { after, test } from 'node:test';

import {
  BUILD, Process, agree, folder, serve, stopAll, until, volley,
} from '../support/processes.js';

after(stopAll);

const game = `${folder()}/scribbler`;
const MODULE = `${game}.so`;
await volley('build', '-o', game, 'tests/sandbox/scribbler.c').output();

test('checkpoints and snapshots', () =>
  new Process(`${BUILD}/tests/sandbox/sandbox-states`, [], { env: { MODULE } }).output());

test('a flipped bit is healed, and the report, the hash log and the state name it', async () => {
  const data = folder();
  const server = await serve('--game', MODULE, '--data', data);
  const bot = (...more) => volley('bot', '--game', MODULE, '--connect', server.address,
    '--match', 'm', '--json', ...more);
  const bots = [bot('--corrupt-at', 60, '--hash-log', `${data}/log`), bot()];
  await server.event('game_output', ({ message }) => message === 'created, with a line');
  const figures = await agree(...bots);
  assert.deepEqual(figures.map(({ desyncs }) => desyncs), [1, 0]);

  const [{ corrupted }] = figures;
  const find = (end) => until(() => readdirSync(data, { recursive: true })
    .map((name) => `${data}/${name}`).find((path) => end.test(path)));
  const bundle = await find(/\/desync-[^/]*$/);
  const report = await volley('desync', '--game', MODULE, bundle, '--json').result(1);
  assert.ok(report.fields.some(({ name }) => name === corrupted), JSON.stringify(report));

  const replay = await find(/match-[^/]*\.vrp$/);
  const logs = await volley('desync', '--game', MODULE, `${data}/log`, replay, '--json').result(1);
  assert.ok(logs.fields.some(({ name }) => corrupted.includes(name)), JSON.stringify(logs));

  const { fields } = await volley('replay', 'state', '--game', MODULE, replay, '--tick', 50)
    .result();
  assert.deepEqual([fields['score.byte_0'], fields['tick.byte_0']], ['500', '50']);
});

test('a stored wasm keeps its version, and plays its stored replay', async () => {
  const [stored, again] = ['tests/fixtures/sandbox-1', `${folder()}/game`];
  await volley('build', '-o', again, `${stored}/scribbler.wasm`).output();
  const verify = volley('replay', 'verify', '--game', `${again}.so`, `${stored}/match.vrp`);
  assert.match(await verify.output(), /all 358 ticks agree/);
});

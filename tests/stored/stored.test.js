// What a release stored opens whole. These tests see only what a backend and its players see, so
// they hold however the server keeps things today.
import assert from 'node:assert/strict';
import { readFileSync, readdirSync, writeFileSync } from 'node:fs';
import { after, describe, test } from 'node:test';

import { download, joinShooter, onlyResult, startRedis } from '../fleet/support.js';
import { receiver, serveAdmin, webhookFlags } from '../server/support.js';
import {
  FREE_PORTS, Process, VOLLEYD, agree, folder, stopAll, until, volley,
} from '../support/processes.js';
import { botAs, openFixture } from './support.js';

after(stopAll);

// A fixture's server signs with the time of its own clock, which a backend would refuse as old.
const receiverOfAnyAge = () => receiver({ verify: (body) => JSON.parse(body) });

const pick = (object, keys) => Object.fromEntries(keys.map((key) => [key, object[key]]));

/** Fields may be added. A cursor need not keep its value, as long as the saved one works. */
function assertSameResults(results, stored) {
  const keys = Object.keys(stored[0] ?? {}).filter((key) => !['cursor', 'format'].includes(key));
  assert.deepEqual(...[results, stored].map((list) => list.map((result) => pick(result, keys))));
}

async function checkResults(server, { results }) {
  await until(async () => (await server.ask('results?after=0')).length >= results.length);
  assertSameResults(await server.ask('results?after=0'), results);
  for (const [index, { cursor }] of results.entries()) {
    assertSameResults(await server.ask(`results?after=${cursor}`), results.slice(index + 1));
  }
}

async function fetchVerifiedReplay(server, result) {
  const path = `${folder()}/match.vrp`;
  writeFileSync(path, await download(server, `replays/${result.replay}`));
  assert.match(await volley('replay', 'verify', path).output(),
    new RegExp(`all ${result.tick} ticks agree`));
  assert.equal((await volley('replay', 'state', path).result()).hash, result.hash);
  return path;
}

async function checkFiles(server, { path, results, bundles }) {
  const listed = await server.ask('replays');
  for (const result of results.filter(({ replay }) => replay)) {
    assert.ok(listed.includes(result.replay), result.replay);
    await fetchVerifiedReplay(server, result);
  }
  assert.deepEqual(await server.ask('bundles'), bundles);
  for (const bundle of bundles) {
    for (const file of readdirSync(`${path}/data/${bundle}`)) {
      assert.deepEqual(await download(server, `bundles/${bundle}/${file}`),
        readFileSync(`${path}/data/${bundle}/${file}`));
    }
  }
}

async function checkWebhooks(hooks, { webhooks }) {
  for (const [id, body] of Object.entries(webhooks)) {
    assert.equal((await until(() => hooks.taken.find((hook) => hook.id === id), id)).body, body);
  }
}

/** A token is refused to the client that used it, and to any other. */
async function checkUsedTokens(server, { finished }) {
  for (const { match, players: [first, second] } of finished) {
    for (const bot of [botAs(server, match, first), server.bot(match, '--token', second.token)]) {
      await until(() => bot.child.exitCode !== null, 'the refusal of a used token');
      await bot.fails(1, /already used/);
    }
  }
}

/** The match's own players win it, and its one result has its instance and its setup. */
async function playToVictory(server, stored) {
  const { match, players } = stored;
  const bots = await agree(...players.map((player) => botAs(server, match, player)));
  await until(async () => (await server.ask('results')).some((result) => result.match === match));
  const result = await onlyResult(server, match);
  const setup = ['instance', 'pack', 'seed', 'settings'].filter((key) => key in stored);
  assert.deepEqual(pick(result, setup), pick(stored, setup));
  assert.deepEqual(pick(result, ['outcome', 'hash', 'desyncs', 'players', 'player_data']), {
    outcome: 'victory',
    hash: bots[0].hash,
    desyncs: 0,
    players: players.map(({ player }) => player),
    player_data: players.map(({ data }) => data),
  });
  return fetchVerifiedReplay(server, result);
}

async function finishUnfinished(server, { unfinished }) {
  const replay = await playToVictory(server, unfinished);
  const { tick, hash } = unfinished.kept;
  assert.equal((await volley('replay', 'state', replay, '--tick', tick).result()).hash, hash);

  // The bots play alike each time, so the hash alone would also fit a match that began again.
  const { started } = await volley('replay', 'info', '--json', replay).result();
  assert.equal(started, unfinished.kept.started);
}

/** `start` starts a server with these flags too, on the same storage each time. */
async function checkWhole(fixture, start) {
  const hooks = await receiverOfAnyAge();
  const flags = [...fixture.flags(), ...webhookFlags(`http://127.0.0.1:${hooks.port}/`)];
  const server = await start(flags);
  await checkResults(server, fixture);
  await Promise.all([finishUnfinished(server, fixture), playToVictory(server, fixture.waiting)]);
  await checkWebhooks(hooks, fixture);
  await checkUsedTokens(server, fixture);
  await checkFiles(server, fixture);

  const results = await server.ask('results?after=0');
  assert.equal(results.length, fixture.results.length + 2);
  assertSameResults(await server.ask(`results?after=${fixture.results.at(-1).cursor}`),
    results.slice(-2));

  // A second start finds the same, and nothing twice.
  assert.equal(await server.stop('SIGTERM'), 0);
  const restarted = await start(flags);
  await checkResults(restarted, { results });
  await checkUsedTokens(restarted, fixture);
}

/** Starts a server that strace kills at the nth of these calls. Says if that came in its start. */
async function isKilledAt(calls, nth, flags, env) {
  const server = new Process('strace', ['-D', '-f', '-o', '/dev/null', '-e', calls,
    '-e', `inject=${calls}:signal=KILL:when=${nth}`, VOLLEYD, ...FREE_PORTS, ...flags], { env });
  const hasStarted = () => server.lines.some(({ event }) => event === 'listening');
  await until(() => hasStarted() || server.child.signalCode);
  await server.stop();
  return !hasStarted();
}

/** All that `checkWhole` does, but for playing the matches. */
async function checkKept(fixture, flags, hooks) {
  const server = await serveAdmin(flags, fixture.env);
  await checkResults(server, fixture);
  await checkWebhooks(hooks, fixture);
  await checkUsedTokens(server, fixture);
  for (const { instance } of [fixture.unfinished, fixture.waiting]) {
    await server.event('recovered', (line) => line.instance === instance);
  }
  await server.stop();
}

describe('a server of today', { concurrency: true }, () => {
  test('finishes a match whose replay and seats file are of version 1', async () => {
    const fixture = openFixture('data-1');
    const server =
      await serveAdmin([...fixture.flags(), '--data', fixture.copyData()], fixture.env);
    await finishUnfinished(server, fixture);
  });

  for (const [release, name] of [['0.1.0', 'data-2'], ['0.2.0', 'data-3']]) {
    test(`opens a data folder of ${release}`, () => {
      const fixture = openFixture(name);
      const data = fixture.copyData();
      return checkWhole(fixture, (flags) => serveAdmin([...flags, '--data', data], fixture.env));
    });
  }

  for (const [step, calls] of [
    ['write', '/^pwrite'], ['sync', '/^f(data)?sync'], ['deletion', '/^(unlink|rmdir|rename)'],
  ]) {
    test(`loses nothing of a 0.1.0 folder if killed at a ${step} of its migration`, async () => {
      const fixture = openFixture('data-2');
      let nth = 1;
      for (let isKilled = true; isKilled; nth = Math.ceil(nth * 1.7)) {
        const hooks = await receiverOfAnyAge();
        const flags = [...fixture.flags(), '--data', fixture.copyData(),
          ...webhookFlags(`http://127.0.0.1:${hooks.port}/`)];
        isKilled = await isKilledAt(calls, nth, flags, fixture.env);
        assert.ok(isKilled || nth > 1, `the start has no ${step}`);
        await checkKept(fixture, flags, hooks);
      }
    });
  }

  for (const [how, dataOf] of [
    ['on a new machine', () => folder()],
    ['on the data folder that it had', (fixture) => fixture.copyData()],
  ]) {
    for (const [release, name] of [['0.1.0', 'fleet-1'], ['0.2.0', 'fleet-2']]) {
      test(`joins a fleet of ${release} ${how}`, async () => {
        const [fixture, redis] = [openFixture(name), await startRedis()];
        fixture.loadRedis(redis);
        const data = dataOf(fixture);
        await checkWhole(fixture,
          (flags) => joinShooter(redis, [...flags, '--data', data], fixture.env));
      });
    }
  }
});

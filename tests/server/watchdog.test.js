// A native game that crashes, exits, hangs or is slow costs only its own match.
import assert from 'node:assert/strict';
import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { after, describe, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';

import { begin, download, finish, mended, playOn, startFleet, total } from '../fleet/support.js';
import {
  agree, folder, lastingPort, reached, silentAddress, stopAll, until, volley,
} from '../support/processes.js';
import {
  awaitResult, count, faultySeed, gameModule, of, receiver, serveTally, webhookFlags,
} from './support.js';

after(stopAll);

const REASONS = {
  crash: /crashed/, exit: /exited/, hang: /hung/, abort: /crashed/, overflow: /crashed/,
  block: /hung/, _exit: /exited/, quick_exit: /exited/,
};
const FAULTS = ['crash', 'exit', 'hang'];
const LONGER_THAN_A_HANG_MS = 2000;

const flags = () => ['--data', folder(), '--min-players', 1];

/**
 * A slow machine can make a restart outlast the lease, and a peer that a player reached would then
 * take the faulty match. So players are told only of the first `reachable` servers.
 */
async function startHiddenFleet(size, reachable) {
  const hidden = ['--advertise', await silentAddress()];
  const flagsOf = (index) => [...flags(), ...(index < reachable ? [] : hidden)];
  return (await startFleet(size, flagsOf)).servers;
}

/** Sends a client's datagrams to the one of the servers that `choose` gives, if it gives one. */
async function relay(servers, choose) {
  const socket = createSocket('udp4').unref();
  let client;
  socket.on('message', (bytes, { port }) => {
    const isUp = servers.every((server) => server.port !== port);
    if (isUp) client = port;
    const to = isUp ? choose()?.port : client;
    if (to) socket.send(bytes, to, '127.0.0.1');
  });
  await once(socket.bind(0, '127.0.0.1'), 'listening');
  return `127.0.0.1:${socket.address().port}`;
}

/** The match is named after its fault. It ends soon only if the fault is in `stats`. */
const playFaulty = (server, call, fault) => server.bot(fault, '--progress', '--match-seed',
  faultySeed(call, fault), '--settings', `{"ticks":${call === 'stats' ? 40 : 1e6}}`);

/** Fails at once if a server exits, as `event` does. */
const restarts = (servers, times) => until(async () => {
  for (const { child, stderr } of servers) {
    assert.equal(child.exitCode ?? child.signalCode, null, `a server has exited: ${stderr}`);
  }
  return total(servers, 'listening') >= servers.length + times;
}, `restart ${times}`);

async function assertBlamed(server, call, fault) {
  const result = await awaitResult(server, fault);

  // The stats are asked for after the victory, and nothing replaces a played result.
  assert.equal(result.outcome, call === 'stats' ? 'victory' : 'abandoned');
  assert.match(result.message, REASONS[fault]);
  assert.equal(result.has_all_stats, false);
  if (call === 'create' || call === 'configure') return;
  const path = `${folder()}/match.vrp`;
  writeFileSync(path, await download(server, `replays/${result.replay}`));
  assert.match(await volley('replay', 'verify', '--game', gameModule(), path).output(),
    /all [1-9]\d* ticks agree/);
}

/** Each server has a healthy match. The first is given one faulty match after another. */
async function survive(servers, call, faults = FAULTS) {
  const neighbours = await Promise.all(servers.map((server, i) => begin(server, `good-${i}`)));
  for (const [index, fault] of faults.entries()) {
    await mended(servers);
    const bot = playFaulty(servers[0], call, fault);
    await restarts(servers, index + 1);
    await assertBlamed(servers.at(-1), call, fault);
    await bot.fails(1, call === 'create' || call === 'configure' ? /just crashed its game/
      : new RegExp(`the match is over: .*its game ${REASONS[fault].source}`));
    await playOn(neighbours.flat());
  }
  for (const [i, bots] of neighbours.entries()) await finish(servers.at(-1), bots, `good-${i}`);
  assert.deepEqual(servers.map((server) => count(server, 'restarted')),
    servers.map((_, i) => (i === 0 ? faults.length : 0)));
  assert.equal(total(servers.slice(1), 'recovered', ({ match }) => faults.includes(match)), 0);
}

/** Kills a server that has a healthy match and three that cannot be restored. */
async function surviveRestores(first, successorsOf) {
  const neighbours = await begin(first);
  const bots = FAULTS.map((fault) => playFaulty(first, 'restore', fault));
  await Promise.all(bots.map((bot) => reached(bot, 90)));
  await first.stop();
  const servers = await successorsOf();
  await restarts(servers, FAULTS.length);
  for (const fault of FAULTS) await assertBlamed(servers[0], 'restore', fault);
  await Promise.all(bots.map((bot) => bot.status));
  await playOn(neighbours, 1);
  await finish(servers[0], neighbours);
  assert.equal(total(servers, 'restarted'), FAULTS.length);
}

describe('a game costs only its own match', { concurrency: 7 }, () => {
  for (const call of ['step', 'create', 'configure', 'stats']) {
    test(`on a lone server, if it crashes, exits or hangs in ${call}`, async () =>
      survive([await serveTally(flags())], call));

    test(`in a fleet, if it crashes, exits or hangs in ${call}`, async () =>
      survive(await startHiddenFleet(3, 1), call));
  }

  test('on a lone server, if it crashes, exits or hangs in restore', async () => {
    const args = [...flags(), '--port', await lastingPort()];
    await surviveRestores(await serveTally(args), async () => [await serveTally(args)]);
  });

  test('in a fleet, if it crashes, exits or hangs in restore', async () => {
    const [first, ...others] = await startHiddenFleet(3, 2);
    await surviveRestores(first, () => others);
  });

  test('with --no-data, if it aborts, overflows its stack or blocks', async () => {
    const server = await serveTally(['--no-data', '--min-players', 1]);
    await survive([server], 'step', ['abort', 'overflow', 'block']);
  });

  test('if it exits without the handlers of `exit`', async () =>
    survive([await serveTally(flags())], 'step', ['_exit', 'quick_exit']));

  test('and a peer that its player comes to only says why it is over', async () => {
    const servers = await startHiddenFleet(2, 0);
    const [owner, peer] = servers;
    let isOwnerGone = false;
    const address = await relay(servers, () =>
      (owner.stderr.includes('tally fails') ? isOwnerGone && peer : owner) || undefined);
    const bot = volley('bot', '--game', gameModule(), '--connect', address, '--match', 'crash',
      '--match-seed', faultySeed('step', 'crash'));
    await assertBlamed(peer, 'step', 'crash');
    await owner.stop();
    isOwnerGone = true;
    await bot.fails(1, /the match is over: its game crashed/);
    await peer.event('refused', ({ reason }) => reason === 'match_over');
    assert.equal(count(peer, 'recovered'), 0);
  });

  test('if a backend sets it up, and the backend is told', async () => {
    const hooks = await receiver();
    const server = await serveTally([...flags(), ...webhookFlags(`http://127.0.0.1:${hooks.port}`)]);
    const waiting = await server.create('waiting');
    const setup = { name: 'crash', seed: faultySeed('configure', 'crash'), settings: { ticks: 9 } };
    const answer = await server.admin('matches', 'POST', setup).catch(() => undefined);
    assert.ok(!answer?.ok);
    await restarts([server], 1);
    const { id, data } = await hooks.took('match.ended', of('crash'));
    assert.match(id, /_abandoned$/);
    assert.match(data.message, /crashed/);
    assert.match((await server.event('restarted')).message, /crashed/);
    await server.event('recovered', of('waiting'));
    assert.equal((await server.ask('matches/waiting')).instance, waiting.instance);

    const again = await server.admin('matches', 'POST', setup);
    assert.equal(again.status, 400);
    assert.match((await again.json()).error, /just crashed/);
  });

  test('on a server that drains, which goes on draining', async () => {
    const server = await serveTally(flags());
    const neighbours = await begin(server);
    playFaulty(server, 'step', 'crash');
    await server.event('started', of('crash'));
    server.child.kill('SIGTERM');
    await restarts([server], 1);
    await playOn(neighbours, 1);
    assert.equal((await server.admin('matches', 'POST', { name: 'new' })).status, 503);
    await server.ask('matches/m', 'DELETE');
    await agree(...neighbours);
    await server.output();
  });

  test('if it takes 30 ms a step, and new matches are still taken', async () => {
    const server = await serveTally([...flags(), '--busy-percent', 80]);
    const create = (name, settings) =>
      until(async () => (await server.admin('matches', 'POST', { name, settings })).ok, name);
    for (const name of 'abcd') await create(name);
    const bots = [...'abcd'].map((name) => server.bot(name, '--progress'));
    await playOn(bots);
    await create('slow', { sleep_us: 30_000 });
    server.bot('slow');
    await server.event('started', of('slow'));
    await server.passes('a', (await server.ask('matches/a')).tick + 240);
    for (const name of 'efg') await create(name, { ticks: 30 });
    await server.bot('e').output();
    await playOn(bots);
    assert.equal(count(server, 'restarted'), 0);
  });
});

describe('no match is blamed', { concurrency: true }, () => {
  for (const signal of ['SIGSEGV', 'SIGABRT']) {
    test(`for a ${signal} outside the game's code, on which the server exits`, async () => {
      const args = flags();
      const first = await serveTally(args);
      await first.create('m');
      assert.notEqual(await first.stop(signal), 0);
      assert.equal(count(first, 'restarted'), 0);
      const second = await serveTally(args);
      await second.event('recovered', of('m'));
      assert.deepEqual(await second.ask('results'), []);
    });
  }

  test('for a server that was frozen in the middle of a step', async () => {
    const server = await serveTally(flags());
    await server.create('m', { settings: { sleep_us: 200_000 } });
    server.bot('m');
    await server.passes('m', 2);
    for (let round = 0; round < 2; round++) {
      server.child.kill('SIGSTOP');
      await sleep(LONGER_THAN_A_HANG_MS);
      server.child.kill('SIGCONT');
      await server.passes('m', (await server.ask('matches/m')).tick + 2);
    }
    assert.equal(count(server, 'restarted'), 0);
  });
});

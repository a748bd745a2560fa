// One server of a fleet is cut off, killed or loses its disk, and each match gets its true result.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { after, describe, test } from 'node:test';

import {
  awaitResult, count, filesIn, fillDisk, freeDisk, isReady, of, pair, receiver, tryResults,
  webhookFlags,
} from '../server/support.js';
import {
  agree, folder, lastingPort, reached, stopAll, until, volley,
} from '../support/processes.js';
import {
  WON_BY_SECOND_PLAYER, acquainted, advertsSpread, begin, cable, download, finish, join, journaled,
  mended, playOn, startFleet, startRedis, total,
} from './support.js';

after(stopAll);

const withData = () => ['--data', folder()];
const isVictory = ({ outcome }) => outcome === 'victory';

/** Two servers. The owner reaches Redis through a link that can be cut. */
async function startWithLink(otherArgs) {
  const [redis, hooks] = [await startRedis(), await receiver()];
  const link = await cable(redis);
  const webhook = webhookFlags(`http://127.0.0.1:${hooks.port}`);
  const args = [...withData(), ...webhook];
  const [owner, other] = await Promise.all(
    [join(link, args), join(redis, [...withData(), ...webhook, ...otherArgs])]);
  await acquainted([owner, other]);
  await mended([owner, other]);
  return { link, hooks, owner, other, restart: () => join(redis, args) };
}

/** The players of 'm' win while its owner is cut off from Redis, and the owner's lease lapses. */
async function winWhileCutOff(otherArgs = []) {
  const fleet = await startWithLink(otherArgs);
  const { link, owner, other } = fleet;
  const { instance } = await owner.create('m', WON_BY_SECOND_PLAYER);
  const ticketFile = `${folder()}/ticket`;
  const first = owner.bot('m', '--progress', '--ticket-file', ticketFile);
  await reached(first, 60);
  await journaled(owner);
  const ticket = readFileSync(ticketFile);
  link.cut = true;
  const [{ hash, outcome }] = await agree(first, owner.bot('m'));
  assert.equal(outcome, 'victory');
  await until(async () => await other.metric('fleet_peers') === 0);
  return { ...fleet, instance, hash, ticket };
}

describe('a victory on a server that is cut off from Redis', { concurrency: true }, () => {
  test('is kept when its players ask another server for a rematch', async () => {
    const { link, owner, other, instance, hash } = await winWhileCutOff();
    const rematch = pair(other, 'm', '--settings', '{"ticks":30}');
    await until(() => count(other, 'refused') + count(other, 'joined') >= 2);
    link.cut = false;
    await agree(...rematch);
    const results = await until(async () => {
      const page = await tryResults(owner);
      return page?.length >= 2 && page;
    });
    assert.deepEqual(results.map(({ outcome, tick }) => [outcome, tick === 30]).sort(),
      [['victory', false], ['victory', true]]);
    assert.equal(results.find((result) => result.instance === instance).hash, hash);
  });

  for (const signal of ['SIGKILL', 'SIGTERM']) {
    test(`is kept through a ${signal} and a restart`, async () => {
      const { hooks, owner, other, restart, instance, hash } = await winWhileCutOff();
      owner.child.kill(signal);
      await until(() => owner.child.signalCode ?? owner.child.exitCode === 0, 'the owner to exit');
      await restart();
      const result = await awaitResult(other, 'm');
      assert.deepEqual([result.outcome, result.instance, result.hash], ['victory', instance, hash]);
      assert.match((await hooks.took('match.ended', isVictory)).id, /_ended$/);
      assert.ok(hooks.taken.every(({ type, data }) => type !== 'match.ended' || isVictory(data)));
    });
  }

  test('counts when a player has moved the match to a server that then died', async () => {
    const { link, owner, other, hash, ticket } = await winWhileCutOff();
    const moved = other.bot('m', '--progress', '--ticket-file', `${folder({ ticket })}/ticket`);
    await other.event('rejoined');
    await playOn([moved]);
    await Promise.all([other.stop(), moved.stop()]);
    assert.equal(count(other, 'ended'), 0);
    link.cut = false;
    const result = await awaitResult(owner, 'm');
    assert.deepEqual([result.outcome, result.hash], ['victory', hash]);
  });

  test('replaces the result that the fleet gave, under a new cursor and webhook id', async () => {
    const { hooks, owner, other, restart, hash } =
      await winWhileCutOff(['--fleet-orphan', 4, '--grace', 1]);
    await owner.stop();
    const { cursor, outcome } = await awaitResult(other, 'm');
    assert.equal(outcome, 'abandoned');
    assert.match((await hooks.took('match.ended')).id, /_abandoned$/);

    await restart();
    const victory = await awaitResult(other, 'm', isVictory);
    assert.equal(victory.hash, hash);
    assert.deepEqual(await other.ask(`results?after=${cursor}`), [victory]);
    assert.match((await hooks.took('match.ended', isVictory)).id, /_ended$/);
  });

  test('does not replace the result of a backend\'s DELETE', async () => {
    const { hooks, owner, other, restart } = await winWhileCutOff();
    await owner.stop();
    await until(async () => (await other.admin('matches/m', 'DELETE')).ok);
    const deleted = await awaitResult(other, 'm');

    // A later result of the restarted server shows that it has sent all that it had.
    const again = await restart();
    await mended([again]);
    await agree(...pair(again, 'later', '--settings', '{"ticks":30}'));
    await hooks.took('match.ended', of('later'));
    assert.deepEqual(await awaitResult(other, 'm'), deleted);
    assert.ok(!hooks.taken.some(({ data }) => data.match === 'm' && isVictory(data)));
  });
});

describe('a server', { concurrency: true }, () => {
  test('that is cut off has its DELETE replace the fleet\'s result, under a new id', async () => {
    const { link, hooks, owner, other } = await startWithLink(['--fleet-orphan', 4, '--grace', 1]);
    const bots = await begin(owner);
    link.cut = true;
    const { cursor } = await awaitResult(other, 'm');
    assert.match((await hooks.took('match.ended')).id, /_abandoned$/);
    await owner.ask('matches/m', 'DELETE');
    const [{ hash }] = await agree(...bots);

    link.cut = false;
    const deleted = await awaitResult(other, 'm', (result) => result.hash === hash);
    assert.deepEqual(await other.ask(`results?after=${cursor}`), [deleted]);
    assert.match((await hooks.took('match.ended', (data) => data.hash === hash)).id, /_ended$/);
  });

  test('that resumes a match from its disk sends Redis no old keyframe', async () => {
    const data = folder();
    const args = ['--data', data, '--port', await lastingPort()];
    const { redis, servers: [first] } = await startFleet(1, () => args);
    const keyframesOf = async (path) =>
      (await volley('replay', 'info', '--json', path).result()).keyframes;

    // Heavy ticks bring keyframes sooner.
    await first.create('m', { settings: { sleep_us: 4000 } });
    const bots = pair(first, 'm');
    await first.passes('m', 150);
    await first.stop();
    assert.ok(await keyframesOf(`${data}/${filesIn(data, '.vrp')[0]}`) >= 3);
    redis.ask('flushall');
    const [second, other] = await Promise.all([join(redis, args), join(redis)]);
    await acquainted([second, other]);
    await playOn(bots, 1);
    await playOn(bots);
    await journaled(second);
    await second.stop();
    await playOn(bots, 2);
    const { replay } = await finish(other, bots);

    // A server that never had the match serves the replay as Redis has it.
    const copy = `${folder()}/match.vrp`;
    writeFileSync(copy, await download(await join(redis), `replays/${replay}`));
    assert.equal(await keyframesOf(copy), 0);
  });
});

// Root writes to a read-only folder unless it gives up that right.
const WITHOUT_ROOT = process.getuid() === 0 ? ['setpriv', '--bounding-set=-dac_override'] : [];

// Files that are open stay writable whatever their mode, so both faults need the limit on size.
const DISK_FAULTS = {
  'full': { begin: fillDisk, end: freeDisk },
  'read-only': {
    begin(server, data) {
      execFileSync('chmod', ['-R', 'a-w', data]);
      fillDisk(server);
    },
    end(server, data) {
      execFileSync('chmod', ['-R', 'u+w', data]);
      freeDisk(server);
    },
  },
};

describe('a server whose disk is', { concurrency: true }, () => {
  for (const [how, fault] of Object.entries(DISK_FAULTS)) {
    test(`${how} ends no match of a peer that drains`, async () => {
      const { redis, servers: [owner] } = await startFleet(1, withData);
      const data = folder();
      const peer = await join(redis, ['--data', data], {}, WITHOUT_ROOT);
      await acquainted([owner, peer]);
      const names = ['a', 'b', 'c', 'd'];
      const matches = await Promise.all(names.map((name) => begin(owner, name)));
      fault.begin(peer, data);
      owner.child.kill('SIGTERM');
      await peer.event('disk_error');
      assert.equal(total([owner, peer], 'ended'), 0);
      await playOn(matches.flat());

      fault.end(peer, data);
      await owner.output();
      await mended([peer]);
      await playOn(matches.flat(), 1);
      assert.equal(total([owner, peer], 'ended'), 0);
      await Promise.all(names.map((name, index) => finish(peer, matches[index], name)));
    });
  }

  test('full advertises no room, and still saves the match of a peer that dies', async () => {
    const { redis, servers: [owner, peer] } =
      await startFleet(2, () => [...withData(), '--max-matches', 2]);
    const [bots] = await Promise.all([begin(owner), begin(peer, 'own')]);
    await owner.create('filler');
    fillDisk(peer);
    await peer.event('disk_error');
    await until(async () => !await isReady(peer));
    await advertsSpread(redis);
    assert.equal((await owner.admin('matches', 'POST', { name: 'new' })).status, 503);

    await owner.stop();
    await playOn(bots, 1);
    await finish(peer, bots);
  });
});

describe('a match that waits for its players', { concurrency: true }, () => {
  for (const signal of ['SIGKILL', 'SIGTERM']) {
    test(`has a live address after a ${signal} of its server`, async () => {
      const { servers } = await startFleet(3, withData);
      const [owner, ...others] = servers;
      const created = await owner.create('m', { seed: '7', settings: { ticks: 30 } });
      assert.equal(created.addresses?.[0], owner.address);
      assert.deepEqual([...created.addresses].sort(), servers.map(({ address }) => address).sort());
      assert.deepEqual(created.urls.map((url) => Number(new URL(url).port)).sort(),
        servers.map(({ httpPort }) => httpPort).sort());
      await owner.stop(signal);

      await until(async () => {
        const { address } = await (await others[0].admin('matches/m')).json();
        return others.some((server) => server.address === address);
      }, 'a live address');

      // The players still hold the addresses that the backend was first given.
      await agree(...pair(owner, 'm', '--connect', created.addresses.join()));
      const { instance, seed, outcome } = await awaitResult(others[1], 'm');
      assert.deepEqual([instance, seed, outcome], [created.instance, '7', 'victory']);
    });
  }

  test('keeps its name when its server dies, which a match that has begun does not', async () => {
    const { servers: [owner, other] } = await startFleet(2, withData);
    await owner.create('waiting');
    const bots = pair(owner, 'begun', '--progress');
    await reached(bots[0], 60);
    await journaled(owner);
    await Promise.all([owner, ...bots].map((each) => each.stop()));
    await until(async () => (await other.admin('matches', 'POST', { name: 'begun' })).ok);
    assert.equal((await other.admin('matches', 'POST', { name: 'waiting' })).status, 409);
  });
});

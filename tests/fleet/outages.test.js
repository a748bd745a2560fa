// Real servers whose Redis stands still, dies, or comes back empty.
import assert from 'node:assert/strict';
import { after, describe, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';

import {
  count, isReady, keyFlags, pair, receiver, tokenFor, webhookFlags,
} from '../server/support.js';
import { agree, folder, reached, stopAll, until } from '../support/processes.js';
import {
  acquainted, begin, download, finish, join, journaled, mended, onlyResult, playOn, serveWithRoom,
  startFleet, startRedis, total,
} from './support.js';

after(stopAll);

// The long suite has it last a minute. Without that, it lasts until every lease has lapsed.
const OUTAGE_MS = 1000 * Number(process.env.FLEET_OUTAGE_SECONDS ?? 3);

const OUTAGES = {
  'stands still': {
    begin: (redis) => redis.signal('SIGSTOP'),
    end: (redis) => redis.signal('SIGCONT'),
  },
  'comes back empty': { begin: (redis) => redis.process.stop(), end: (redis) => redis.start() },
};

describe('when Redis', { concurrency: true }, () => {
  for (const [name, outage] of Object.entries(OUTAGES)) {
    test(`${name}, matches go on, new ones are refused, and the fleet mends`, async () => {
      const hooks = await receiver();
      const { redis, servers } =
        await startFleet(2, () => webhookFlags(`http://127.0.0.1:${hooks.port}`));
      const [owner, other] = servers;
      const [bots, brief] = await Promise.all([begin(owner), begin(owner, 'brief')]);
      await outage.begin(redis);
      await Promise.all(servers.map((server) => server.event('fleet_down')));

      await other.bot('new').fails(1, /Redis cannot be reached/);
      const refusal = await other.admin('matches', 'POST', { name: 'new' });
      assert.deepEqual([refusal.status, await isReady(other)], [503, false]);
      assert.match((await refusal.json()).error, /Redis/);
      await owner.ask('matches/brief', 'DELETE');
      const [{ hash }] = await agree(...brief);
      await sleep(OUTAGE_MS);
      await playOn(bots);
      assert.ok(await owner.metric('fleet_unwritten_bytes') > 0);
      assert.equal(count(owner, 'ended'), 0);

      // One who comes for the match at once must not be given it, or another of its name.
      await outage.end(redis);
      await until(() => count(other, 'fleet_up') >= 2);
      await other.bot('m').fails(1, /full/);
      await mended(servers);
      await hooks.took('match.ended', (data) => data.hash === hash);
      assert.equal((await onlyResult(other, 'brief')).hash, hash);
      assert.equal(total(servers, 'recovered') + total(servers, 'fenced'), 0);

      await acquainted(servers);
      await journaled(owner);
      await owner.stop();
      await playOn(bots, 1);
      await finish(other, bots);
    });
  }

  test('is flushed, the matches, their tokens and the script are put back', async () => {
    const { redis, servers: [owner, other] } = await startFleet(2, keyFlags);
    const { instance } = await owner.create('waiting');
    const tokens = [tokenFor('m', 0, 'ada'), tokenFor('m', 1, 'bo')];
    const bots = tokens.map((token) => owner.bot('m', '--token', token, '--progress'));
    await reached(bots[0], 60);
    for (const command of [['flushall'], ['script', 'flush']]) {
      redis.ask(...command);
      await until(async () => (await (await other.admin('matches')).json()).length === 2);
    }
    await mended([owner, other]);
    assert.equal((await other.ask('matches/waiting')).instance, instance);
    await other.ask('matches/m', 'DELETE');
    await agree(...bots);
    await other.bot('m', '--token', tokens[0]).fails(1, /already used/);
  });

  test("evicts a match's journal and its name, the owner puts them back", async () => {
    const { redis, servers: [owner, other] } = await startFleet(2);
    const bots = await begin(owner);
    const keys = [redis.ask('keys', '*:journal:*'), 'volley:{default}:matches'];
    assert.equal(redis.ask('del', ...keys), '2');
    await until(() => redis.ask('exists', ...keys) === '2');
    await owner.stop();
    await playOn(bots, 1);
    await finish(other, bots);
  });

  test('evicts the journal of a dead server, the match ends with one result', async () => {
    const { redis, servers: [owner, other] } = await startFleet(2);
    await begin(owner);
    other.child.kill('SIGSTOP');
    await owner.stop();
    assert.equal(redis.ask('del', redis.ask('keys', '*:journal:*')), '1');
    other.child.kill('SIGCONT');
    await other.event('ended');
    assert.equal((await onlyResult(other, 'm')).outcome, 'abandoned');
    assert.equal(count(other, 'ended'), 1);
  });

  test('comes back with older data, a match that has ended keeps its result', async () => {
    const redis = await startRedis('--dir', folder());
    const server = await join(redis, ['--data', folder(), '--grace', 1]);
    const bots = await begin(server);
    redis.ask('save');
    const result = await finish(server, bots);
    await until(async () => await server.metric('matches') === 0);
    const replay = await download(server, `replays/${result.replay}`);

    await redis.process.stop();
    await server.event('fleet_down');
    await redis.start();
    await mended([server]);
    await until(async () => (await server.ask('results')).length > 0, 'a result');
    assert.deepEqual({ ...await onlyResult(server, 'm'), cursor: 0 }, { ...result, cursor: 0 });
    assert.deepEqual([count(server, 'recovered'), count(server, 'ended')], [0, 1]);
    assert.ok((await download(server, `replays/${result.replay}`)).length >= replay.length);
  });

  test('is not there at the start, a server waits for it', async () => {
    const redis = await startRedis();
    await redis.process.stop();
    const server = await serveWithRoom(['--fleet', redis.url]);
    assert.match((await server.event('fleet_down')).message, /refused/);
    await redis.start();
    await mended([server]);
    await agree(...pair(server, 'm', '--settings', '{"ticks":20}'));
    assert.equal(count(server, 'fleet_down'), 1);
  });

  test('never comes back, a server that stops still tells of its results', async () => {
    const hooks = await receiver();
    const { redis, servers: [server] } =
      await startFleet(1, () => ['--drain', 0, ...webhookFlags(`http://127.0.0.1:${hooks.port}`)]);
    const bots = await begin(server);
    await redis.process.stop();
    await server.event('fleet_down');
    await server.ask('matches/m', 'DELETE');
    const [{ hash }] = await agree(...bots);
    assert.equal(await server.stop('SIGTERM'), 0);
    assert.equal((await hooks.took('match.ended')).data.hash, hash);
  });
});

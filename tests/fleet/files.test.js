// What a fleet's matches share and carry: large packs, saves, and commands from four seats.
import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { after, describe, test } from 'node:test';

import { awaitResult, count, shopModule } from '../server/support.js';
import { agree, folder, reached, stopAll, until, volley } from '../support/processes.js';
import {
  acquainted, download, finish, firstTo, joinShop, journaled, mended, playOn, startFleet,
  startRedis,
} from './support.js';

after(stopAll);

const MAP_BYTES = 3_000_000;
const GAME = ['--game', shopModule()];
const keysOf = (redis, kind) => redis.ask('keys', `*}:${kind}:*`).split('\n').filter(Boolean);
const storedBytes = (redis) => Number(redis.ask('eval', `local size = 0
  for _, key in ipairs(redis.call('KEYS', '*}:file:*')) do
    size = size + #table.concat(redis.call('LRANGE', key, 0, -1))
  end
  return size`, 0));

/** Has the time of the one finished replay run out. */
function expireReplay(redis) {
  const [entry] = redis.ask('zrange', 'volley:{default}:finished', 0, -1).match(/replays:.*/);
  redis.ask('zadd', 'volley:{default}:finished', 0, entry);
}

describe('in a fleet', { concurrency: true }, () => {
  test('a large pack is kept once, moves with a match, and goes with its last replay', async () => {
    const [redis, pack] = [await startRedis(), folder({ map: randomBytes(MAP_BYTES), rules: 'x' })];
    const owner = await joinShop(redis, ['--pack', pack]);
    const other = await joinShop(redis, ['--pack', folder({ rules: 'y' })]);
    await acquainted([owner, other]);
    const bots = ['a', 'b'].map((match) =>
      owner.bot(match, '--seats', 1, '--pack-folder', pack));
    await Promise.all(bots.map((bot) => reached(bot, 60)));
    await until(() => storedBytes(redis) === MAP_BYTES + 1);
    redis.ask('flushall');
    await until(() => storedBytes(redis) === MAP_BYTES + 1);
    await mended([owner, other]);
    await acquainted([owner, other]);
    await journaled(owner);

    await owner.stop();
    await playOn(bots, 1);
    await other.ask('matches/a', 'DELETE');
    await awaitResult(other, 'a');
    expireReplay(redis);
    await until(async () => (await other.ask('replays')).length === 1);
    assert.equal(storedBytes(redis), MAP_BYTES + 1);
    await finish(await joinShop(redis), bots.slice(1), 'b', GAME);
    expireReplay(redis);
    await until(() => keysOf(redis, 'file').length + keysOf(redis, 'journal').length === 0);
    assert.equal(redis.ask('zcard', 'volley:{default}:index'), '1');
  });

  test("a replay's pack outlasts its servers, and a bundle's too", async () => {
    const [redis, pack] = [await startRedis(), folder({ map: randomBytes(MAP_BYTES) })];
    const owner = await joinShop(redis, ['--pack', pack]);
    await owner.bot('m', '--seats', 1, '--pack-folder', pack, '--corrupt-at', 20, '--ticks', 60)
      .output();
    const bundle = (await owner.event('bundle')).path.split('/').at(-1);
    const { replay } = await awaitResult(owner, 'm');
    assert.equal(await owner.stop('SIGTERM'), 0);
    const other = await joinShop(redis);
    const verify = async (path) => {
      const copy = `${folder()}/copy.vrp`;
      writeFileSync(copy, await download(other, path));
      await volley('replay', 'verify', ...GAME, copy).output();
    };
    await until(() => !redis.ask('zrange', 'volley:{default}:expiries', 0, -1).includes('l:'));
    await verify(`replays/${replay}`);

    expireReplay(redis);
    await until(() => keysOf(redis, 'journal').length === 0);
    await verify(`bundles/${bundle}/match.vrp`);
  });

  test('a save comes from any server, and its match outlives the server that it was set up on',
    async () => {
      const { redis, servers: [first, second, third] } = await startFleet(3, () => [], joinShop);
      await first.create('run', { seats: 1, settings: { steps: 200 } });
      await first.bot('run', '--ticks', 60).output();
      const saved = await awaitResult(second, 'run');
      const save = (await download(second, `saves/${saved.instance}`)).toString('base64');
      assert.equal((await second.admin('saves/0123456789abcdef')).status, 404);

      await third.create('more', { save });
      await third.stop();
      await second.bot('more').output();
      const result = await awaitResult(first, 'more');
      assert.deepEqual([result.outcome, result.continues, result.tick],
        ['victory', saved.instance, 200 - saved.team_score]);
      await until(() => keysOf(redis, 'file').length === 0);
    });

  test('each command of four seats runs once, through a hand-over and a kill', async () => {
    const { servers } = await startFleet(3, () => [], joinShop);
    await servers[0].create('m', { seats: 4, settings: { steps: 600 } });
    const bots = [0, 1].map((seat) => servers[0].bot('m', '--seat', seat));
    await until(() => count(servers[0], 'joined') === 2); // A guest takes the first free seat.
    bots.push(servers[0].bot('m', '--seat', 2, '--guests', 1));
    const seatsOfBots = [[0], [1], [2, 3]];
    await Promise.all(bots.map((bot) => reached(bot, 60)));
    assert.equal(await servers[0].stop('SIGTERM'), 0);
    const [newOwner] = await firstTo(servers, 'recovered');
    const last = servers.slice(1).find((server) => server !== newOwner);
    await playOn(bots, 1);
    await newOwner.stop();
    await playOn(bots, 2);
    const sent = (await agree(...bots)).map(({ commands }) => commands);
    const { scores } = await awaitResult(last, 'm');

    // A seat's last command may be for a tick after the victory.
    for (const [index, seats] of seatsOfBots.entries()) {
      const unrun = seats.reduce((left, seat) => left - scores[seat], sent[index]);
      assert.ok(sent[index] > 20 && unrun >= 0 && unrun <= seats.length, `${sent} and ${scores}`);
    }
  });
});

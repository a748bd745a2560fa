// Redis loses what it was given, and the servers' own records put it back.
import assert from 'node:assert/strict';
import { after, describe, test } from 'node:test';

import {
  awaitResult, botsWith, endMatches, keyFlags, of, tokenFor, tryResults,
} from '../server/support.js';
import { agree, folder, reached, stopAll, until } from '../support/processes.js';
import {
  WON_BY_SECOND_PLAYER, acquainted, join, journaled, mended, playOn, startRedis, total,
} from './support.js';

after(stopAll);

async function restart(redis) {
  await redis.process.stop();
  await redis.start();
}

const deleteKeys = (pattern) => (redis) =>
  assert.ok(redis.ask('del', ...redis.ask('keys', pattern).split('\n')) > 0, pattern);

// `before` runs ahead of the writes that `lose` takes away.
const LOSSES = {
  'restarts empty': { lose: restart },
  'is flushed': { lose: (redis) => redis.ask('flushall') },
  'restarts from an older dump': { before: (redis) => redis.ask('save'), lose: restart },
  'goes back to an older dump, and keeps its connections': {
    before: (redis) => redis.ask('save'),
    lose: (redis) => assert.equal(redis.ask('debug', 'reload', 'nosave'), 'OK'),
  },
  'evicts the results': { lose: deleteKeys('*result*') },
  'evicts the keys of the matches': { lose: deleteKeys('*:matches') },
};

async function startTwo(...more) {
  const redis = await startRedis('--dir', folder(), '--enable-debug-command', 'local');
  const args = [0, 1].map(() => ['--data', folder(), ...more]);
  const servers = await Promise.all(args.map((each) => join(redis, each)));
  await acquainted(servers);
  await mended(servers);
  return { redis, args, servers };
}

/** Reads results as a backend does, always after the last cursor, until it has seen these names. */
async function readUntil(server, seen, names) {
  await until(async () => {
    seen.push(...await tryResults(server, seen.at(-1)?.cursor) ?? []);
    return names.every((name) => seen.some(of(name)));
  }, `the results of ${names}`);
  return seen;
}

/** A fleet refuses new matches for a moment after a loss. */
async function endOncePossible(server, name) {
  await until(async () => (await server.admin('matches', 'POST', { name })).ok);
  await until(async () => (await server.admin(`matches/${name}`, 'DELETE')).ok);
}

describe('when Redis', { concurrency: true }, () => {
  for (const [how, { before, lose }] of Object.entries(LOSSES)) {
    test(`${how}, a cursor misses no result, and a used token stays used`, async () => {
      const { redis, servers } = await startTwo(...keyFlags());
      const [owner, other] = servers;
      await endMatches(owner, ['read']);
      const seen = await readUntil(other, [], ['read']);
      before?.(redis);
      const tokens = [tokenFor('won', 0, 'ada'), tokenFor('won', 1, 'bo')];
      await owner.create('won', { settings: { ticks: 120 } });
      await agree(...botsWith(owner, 'won', tokens));
      await endMatches(other, ['a']);
      await endMatches(owner, ['b']);
      const stored = await readUntil(other, [], ['read', 'won', 'a', 'b']);

      await lose(redis);
      const early = botsWith(other, 'won', tokens, '--ticks', 30);
      await endOncePossible(other, 'later');
      await readUntil(other, seen, ['later']);
      assert.deepEqual(seen.slice(0, -1), stored);
      assert.deepEqual(await owner.ask('results?after=0'), seen);
      await Promise.all(early.map((bot) => bot.output(1)));
      await other.bot('won', '--token', tokens[0]).fails(1, /already used/);
      assert.equal(total(servers, 'started'), 1);
      await other.event('fleet_refilling');
    });
  }

  test('restarts empty while a server is down, its results come under new cursors', async () => {
    const { redis, args, servers: [first, other] } = await startTwo();
    await endMatches(first, ['a', 'b', 'c']);
    await awaitResult(other, 'c');
    await first.stop();
    await restart(redis);
    await endOncePossible(other, 'later');
    const seen = await readUntil(other, [], ['later']);

    await join(redis, args[0]);
    await readUntil(other, seen, ['a', 'b', 'c']);
    assert.deepEqual(seen.map(({ match }) => match).sort(), ['a', 'b', 'c', 'later']);
  });

  for (const isWinnerDown of [false, true]) {
    const how = isWinnerDown ? 'with the server that saw them down' : 'on a live server';
    test(`restarts empty, stale files do not hide victories ${how}`, async () => {
      const { redis, args, servers: [first, other] } = await startTwo();
      const names = ['a', 'b'];
      for (const name of names) await first.create(name, WON_BY_SECOND_PLAYER);
      const bots = names.map((name) => first.bot(name, '--progress'));
      await Promise.all(bots.map((bot) => reached(bot, 60)));
      await journaled(first);
      await first.stop();
      await playOn(bots, 1);
      const hashes = await Promise.all(names.map(async (name, index) =>
        (await agree(bots[index], other.bot(name)))[0].hash));
      for (const name of names) await awaitResult(other, name);

      if (isWinnerDown) await other.stop();
      await restart(redis);
      const stale = await join(redis, [...args[0], '--grace', 1]);
      await mended([stale]);
      await until(async () =>
        await stale.metric('recovering_matches') + await stale.metric('matches') === 0);
      if (isWinnerDown) await join(redis, args[1]);
      else assert.equal(total([stale], 'ended'), 0);
      for (const [index, name] of names.entries()) {
        const { hash } = await awaitResult(stale, name, ({ outcome }) => outcome === 'victory');
        assert.equal(hash, hashes[index]);
      }
    });
  }
});

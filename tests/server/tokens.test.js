// A token opens only the match that it is for, and its claims reach only those who need them.
import assert from 'node:assert/strict';
import { after, describe, test } from 'node:test';

import {
  acquainted, download, finish, join, mended, playOn, startFleet, startRedis, total,
} from '../fleet/support.js';
import { agree, folder, lastingPort, stopAll } from '../support/processes.js';
import {
  KEY, awaitResult, botsWith, count, gameModule, keyFlags, mintPair, receiver, secretFile,
  serveAdmin, serveTally, tokenFor, webhookFlags,
} from './support.js';

after(stopAll);

const flags = () => [...keyFlags(), '--data', folder(), '--min-players', 1];
const tryToken = (server, token) => server.bot('m', '--token', token, '--ticks', 10);

// In each, the backend speaks to the first server, and the players dial the last.
const DEPLOYMENTS = {
  'on a lone server': async () => [await serveTally(flags())],
  'in a fleet': async () => (await startFleet(2, flags)).servers,
};

for (const [where, start] of Object.entries(DEPLOYMENTS)) {
  describe(where, { concurrency: true }, () => {
    test('no token opens a match that was deleted', async () => {
      const servers = await start();
      await servers[0].create('m');
      const tokens = [...await mintPair(servers[0], 'm'), tokenFor('m', 0, 'ada')];
      await servers[0].ask('matches/m', 'DELETE');
      for (const token of tokens) {
        await tryToken(servers.at(-1), token).fails(1, /no such match|is over/);
      }
      assert.equal(total(servers, 'joined'), 0);
    });

    test('the admin API\'s tokens name their instance, and open no later one', async () => {
      const servers = await start();
      const mint = (more) =>
        servers.at(-1).ask('tokens', 'POST', { match: 'm', seat: 0, player: 'ada', ...more });
      const earlier = await servers[0].create('m');
      const stale = await mint();
      assert.equal(stale.instance, earlier.instance);
      await servers[0].ask('matches/m', 'DELETE');
      await awaitResult(servers[0], 'm');

      const { instance } = await servers[0].create('m');
      for (const { token } of [stale, await mint({ instance: earlier.instance })]) {
        await tryToken(servers.at(-1), token).output(1);
      }
      await tryToken(servers.at(-1), (await mint({ instance })).token).output();
      assert.deepEqual([total(servers, 'joined', (line) => line.instance === instance),
        total(servers, 'joined')], [1, 1]);
    });

    test('a backend that only mints tokens can use a name again and again', async () => {
      const servers = await start();
      for (const round of [1, 2]) {
        const [token] = await mintPair(servers[0], 'm');
        await tryToken(servers.at(-1), token).output();
        await servers.at(-1).event('ended', () => total(servers, 'ended') === round);
      }
      await tryToken(servers.at(-1), tokenFor('m', 0, 'ada')).output();
      assert.equal(total(servers, 'started'), 3);
    });

    test('a backend\'s own token opens the match that it set up', async () => {
      const servers = await start();
      const { instance } = await servers[0].create('m', { settings: { ticks: 5 } });
      await tryToken(servers.at(-1), tokenFor('m', 0, 'ada')).output();
      assert.equal((await awaitResult(servers[0], 'm')).instance, instance);
    });
  });
}

describe('a token\'s claims', { concurrency: true }, () => {
  const claimsOf = (seat) =>
    ({ data: { hero: `hero-${seat}` }, private: { account: `account-${seat}` } });

  test('keep `private` to results and webhooks, through a crash and a move', async () => {
    const [redis, hooks] = [await startRedis(), await receiver()];
    const webhook = webhookFlags(`http://127.0.0.1:${hooks.port}`);
    const args = [...flags(), '--port', await lastingPort(), ...webhook];
    const first = await serveTally(args);
    await first.create('m');
    const bots = botsWith(first, 'm', await mintPair(first, 'm', claimsOf));
    await playOn(bots);
    await first.passes('m', 90);
    await first.stop();
    const second = await join(redis, args);
    await playOn(bots, 1);
    const third = await join(redis, [...flags(), ...webhook]);
    await acquainted([second, third]);
    await second.stop('SIGTERM');
    await playOn(bots, 2);

    const result = await finish(third, bots);
    const accounts = [0, 1].map((seat) => claimsOf(seat).private);
    const bySeat = (list) => [...list].sort((a, b) => a.seat - b.seat).map((each) => each.private);
    assert.deepEqual(bySeat(result.participants), accounts);
    assert.deepEqual(bySeat((await hooks.took('match.ended')).data.participants), accounts);
    for (const type of ['player.joined', 'player.left']) {
      const events = await Promise.all([0, 1].map(async (seat) =>
        (await hooks.took(type, (data) => data.seat === seat)).data));
      assert.deepEqual(bySeat(events), accounts);
    }

    // A replay holds all that a spectator is sent.
    const replay = await download(third, `replays/${result.replay}`);
    assert.deepEqual(['hero-0', 'account-'].map((text) => replay.includes(text)), [true, false]);
    for (const { stdout } of [first, second, third]) assert.doesNotMatch(stdout, /hero-|account-/);
  });

  test('keep `data` from the replay of a game that has no `join`', async () => {
    const game = ['--game', gameModule('tally-1')];
    const server = await serveAdmin([...game, ...keyFlags(), '--data', folder()]);
    await server.create('m', { settings: { ticks: 30 } });
    const tokens = await mintPair(server, 'm', (seat) => ({ data: claimsOf(seat).data }));
    await agree(...botsWith(server, 'm', tokens, ...game));
    const result = await awaitResult(server, 'm');
    assert.deepEqual(result.player_data, [{ hero: 'hero-0' }, { hero: 'hero-1' }]);
    assert.ok(!(await download(server, `replays/${result.replay}`)).includes('hero-'));
    assert.doesNotMatch(server.stdout, /hero-/);
  });
});

describe('while a new key is rolled out', { concurrency: true }, () => {
  const NEW_KEY = 'fedcba9876543210'.repeat(4);
  const keys = (...list) => list.flatMap((key) => ['--key-file', secretFile(key)]);

  for (const signal of ['SIGTERM', 'SIGKILL']) {
    test(`after a ${signal}, a match goes only where its players can be admitted`, async () => {
      const { redis, servers } =
        await startFleet(3, (index) => keys(index === 0 ? KEY : NEW_KEY));
      const [owner, ...strangers] = servers;
      await owner.create('m');
      const bots = botsWith(owner, 'm', await mintPair(owner, 'm'));
      await playOn(bots);
      if (signal === 'SIGTERM') {
        owner.child.kill(signal);
        await owner.event('draining');
        await playOn(bots);
        assert.equal(count(owner, 'handed_over'), 0);
      }

      const successor = await join(redis, keys(KEY, NEW_KEY));
      if (signal === 'SIGKILL') {
        await acquainted([...servers, successor]);
        await mended([successor]);
        await playOn(bots);
        await playOn(bots);
        await owner.stop();
      }
      await playOn(bots, 1);
      await finish(successor, bots);
      assert.equal(total(strangers, 'recovered'), 0);
    });
  }
});

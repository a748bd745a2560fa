// A result says exactly what happened, and the admin API does exactly what it was asked.
import assert from 'node:assert/strict';
import { after, describe, test } from 'node:test';

import { finish, playOn, startFleet } from '../fleet/support.js';
import { agree, folder, lastingPort, stopAll, until } from '../support/processes.js';
import {
  awaitResult, botsWith, count, keyFlags, of, receiver, serveTally, webhookFlags,
} from './support.js';

after(stopAll);

const LONG = '76561198012345677';

const DEPLOYMENTS = {
  'on a lone server': async (args) => [await serveTally(args)],
  'in a fleet': async (args) => (await startFleet(2, () => args)).servers,
};

/** The text of the results, as no parser has yet rounded their numbers. */
const resultsText = async (server) => (await server.admin('results?after=0')).text();

for (const [where, start] of Object.entries(DEPLOYMENTS)) {
  describe(where, { concurrency: true }, () => {
    test('a long integer keeps its digits in results and webhooks', async () => {
      const hooks = await receiver();
      const servers =
        await start([...keyFlags(), ...webhookFlags(`http://127.0.0.1:${hooks.port}`)]);
      await servers[0].ask('matches', 'POST',
        `{"name": "m", "settings": {"ticks": 30, "long_score": true, "order": ${LONG}}}`);
      const claims = (seat) => `{"match": "m", "seat": ${seat}, "player": "p${seat}",
        "data": {"id": ${LONG}}, "private": {"account": ${LONG}}}`;
      const tokens = await Promise.all([0, 1].map(async (seat) =>
        (await servers.at(-1).ask('tokens', 'POST', claims(seat))).token));
      await agree(...botsWith(servers[0], 'm', tokens));
      await awaitResult(servers.at(-1), 'm');
      const { body } = await hooks.took('match.ended');
      for (const text of [await resultsText(servers.at(-1)), body]) {
        for (const field of ['"team_score":', '"scores":[', '"order":', '"id":', '"account":']) {
          assert.ok(text.includes(field + LONG), `${field} in ${text}`);
        }
        assert.doesNotMatch(text, /\de\+/);
      }
      assert.ok((await hooks.took('player.joined')).body.includes(`"account":${LONG}`));
    });

    test('stats are kept whole up to their limits, and any other is logged', async () => {
      const hooks = await receiver();
      const servers =
        await start(['--min-players', 1, ...webhookFlags(`http://127.0.0.1:${hooks.port}`)]);

      // The game has four stats of its own, two of them the team's.
      await Promise.all([
        ['many', { extra_stats: 72 }, 72, false],
        ['alike', { extra_stats: 2, stat_name_size: 33 }, 2, false],
        ['most', { extra_stats: 1020, stat_name_size: 128 }, 1020, false],
        ['too-many', { extra_stats: 1021 }, 1020, true],
        ['too-long', { extra_stats: 1, stat_name_size: 129 }, 0, true],
        ['invalid', { invalid_stats: true }, 0, true],
      ].map(async ([name, settings, kept, isLogged]) => {
        await servers[0].create(name, { settings: { ticks: 20, ...settings } });
        await servers[0].bot(name).output();
        const { stats } = await awaitResult(servers.at(-1), name);
        const extra = Array.from({ length: kept }, (_, i) =>
          [`${i}`.padStart(settings.stat_name_size ?? 8, 0), i]);
        assert.deepEqual(stats.team,
          { steps: 20, gold: 5000000000000001, ...Object.fromEntries(extra) }, name);
        assert.deepEqual((await hooks.took('match.ended', of(name))).data.stats, stats);
        await servers[0].event('ended', of(name));
        assert.equal(count(servers[0], 'game_warning', of(name)) > 0, isLogged, name);
      }));
    });

    test('a plus in a path is a plus', async () => {
      const servers = await start([]);
      for (const name of ['a+b', 'a b']) await servers[0].create(name);
      await servers.at(-1).ask('matches/a+b', 'DELETE');
      await until(async () => (await servers.at(-1).ask('results')).length > 0);
      assert.deepEqual((await servers.at(-1).ask('results')).map(({ match }) => match), ['a+b']);
      assert.equal((await servers.at(-1).ask('matches/a%20b')).name, 'a b');
    });

    test('a parameter that a route does not have gets 400, and is named', async () => {
      const [server] = await start([]);
      await server.create('m');
      for (const [path, method, name] of [
        ['results?cursor=5', 'GET', 'cursor'], ['results?after=1&after=2', 'GET', 'after'],
        ['replays?page=2', 'GET', 'page'], ['bundles?page=2', 'GET', 'page'],
        ['matches?phase=waiting', 'GET', 'phase'], ['matches/m?force=1', 'DELETE', 'force'],
      ]) {
        const response = await server.admin(path, method);
        assert.equal(response.status, 400, path);
        assert.ok((await response.json()).error.includes(name), path);
      }
      assert.equal(count(server, 'ended'), 0);
    });
  });
}

test('a result lists all who played, each with their ticks, through a crash too', async () => {
  const args = ['--data', folder(), '--port', await lastingPort()];
  const first = await serveTally(args);
  const play = (server, player, seat, ...more) => server.bot('m', '--player', player,
    '--seat', seat, '--player-data', `{"hero":"${player}"}`, '--progress', ...more);
  const ada = play(first, 'ada', 0);
  await play(first, 'bo', 1, '--ticks', 100).output();
  const left = await first.event('left');
  await first.passes('m', left.tick + 70);
  await first.stop();

  const second = await serveTally(args);
  await playOn([ada], 1);
  const cy = play(second, 'cy', 1);
  const joined = await second.event('joined', ({ player }) => player === 'cy');
  await playOn([cy]);
  const { participants, players, tick } = await finish(second, [ada, cy]);
  assert.deepEqual(players, ['ada', 'cy']);
  assert.equal(participants?.length, 3);

  const [ofAda, ofBo, ofCy] = participants.sort((a, b) => a.player.localeCompare(b.player));
  assert.deepEqual(
    participants.map((each) => [each.player, each.seat, each.data.hero, each.stayed]),
    [['ada', 0, 'ada', true], ['bo', 1, 'bo', false], ['cy', 1, 'cy', true]]);
  assert.deepEqual([ofAda.first_tick, ofAda.last_tick, ofBo.first_tick, ofCy.last_tick],
    [1, tick, 1, tick]);
  assert.ok(ofBo.last_tick >= 100 && ofBo.last_tick <= left.tick, JSON.stringify([ofBo, left]));
  assert.ok(ofCy.first_tick > joined.tick && ofCy.first_tick < tick);
  for (const each of [ofBo, ofCy]) assert.equal(each.ticks, each.last_tick - each.first_tick + 1);

  // The ticks for which ada was away after the crash are not hers.
  assert.ok(ofAda.ticks > ofBo.ticks + ofCy.ticks && ofAda.ticks < tick, JSON.stringify(ofAda));
});

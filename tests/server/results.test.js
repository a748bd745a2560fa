// A result says exactly what happened, and the admin API does exactly what it was asked.
import assert from 'node:assert/strict';
import { after, describe, test } from 'node:test';

import {
  acquainted, begin, finish, join, joinShooter, playOn, startFleet, startRedis,
} from '../fleet/support.js';
import { agree, folder, lastingPort, stopAll, until, volley } from '../support/processes.js';
import {
  awaitResult, botsWith, count, keyFlags, of, receiver, serveAdmin, serveTally, webhookFlags,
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
      assert.match((await servers[0].event('game_warning')).message, /"account" has reached 2\^53/);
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
        const { stats, has_all_stats: hasAll } = await awaitResult(servers.at(-1), name);
        assert.equal(hasAll, !isLogged, name);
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

    test('a DELETE can be repeated once its match has gone, and changes nothing', async () => {
      const servers = await start([]);
      const { instance } = await servers[0].create('m');
      const first = await servers[0].ask('matches/m', 'DELETE');
      await until(async () => (await servers[0].ask('matches')).length === 0);
      for (const method of ['DELETE', 'GET']) {
        const again = await servers.at(-1).ask('matches/m', method);
        assert.deepEqual([again.instance, again.phase, again.outcome, again.message],
          [instance, 'over', 'abandoned', first.message]);
      }
      assert.match((await awaitResult(servers[0], 'm')).message, /admin API/);
      assert.equal((await servers[0].admin('matches/other', 'DELETE')).status, 404);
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

test('a match that its server cannot resume can be deleted through another', async () => {
  const [redis, data] = [await startRedis(), ['--data', folder()]];
  const first = await join(redis, data);
  const bots = await begin(first);
  await first.passes('m', 70);
  await Promise.all([first, ...bots].map((each) => each.stop()));

  // These two lack its game. A dead server that still seemed to live would be handed the match.
  const other = await joinShooter(redis);
  await until(async () => await other.metric('fleet_peers') === 0);
  const owner = await joinShooter(redis, data);
  await owner.event('not_recovered');
  await acquainted([owner, other]);
  assert.equal((await other.ask('matches/m', 'DELETE')).outcome, 'abandoned');
  assert.match((await owner.event('ended')).message, /admin API/);
});

test("a trap in a sandboxed game's `stats` shows in its result, and in the log", async () => {
  const place = folder({ 'rules.c': `#include <volley/rules.h>
    static void *create(const void *content, uint64_t seed) { static int game; return &game; }
    static void destroy(void *game) {}
    static bool step(void *game, const volley_step *step) { return ++*(int *)game; }
    static volley_result result(const void *game) {
      return (volley_result){*(const int *)game < 5 ? VOLLEY_RUNNING : VOLLEY_VICTORY};
    }
    static void list_gold(const void *game, volley_stat *add, void *to) {
      add(to, "gold", VOLLEY_TEAM, 3);
      __builtin_trap();
    }
    const volley_rules *volley_game(void) {
      static const volley_rules RULES = {.abi = VOLLEY_RULES_ABI, .name = "g", .input_size = 1,
        .create = create, .destroy = destroy, .step = step, .result = result, .stats = list_gold};
      return &RULES;
    }` });
  await volley('build', '-o', `${place}/g`, `${place}/rules.c`).output();
  const game = ['--game', `${place}/g.so`];
  const server = await serveAdmin([...game, '--min-players', 1]);
  await server.bot('m', ...game).output();
  const { outcome, stats, has_all_stats: hasAll } = await awaitResult(server, 'm');
  assert.deepEqual([outcome, stats.team, hasAll], ['victory', { gold: 3 }, false]);
  assert.match((await server.event('game_warning')).message, /lacks stats: .*list_gold/);
});

test('a result lists all who played, each with their ticks, through a crash too', async () => {
  const args = ['--data', folder(), '--port', await lastingPort()];
  const first = await serveTally(args);
  const play = (server, player, seat, ...more) => server.bot('m', '--player', player,
    '--seat', seat, '--player-data', `{"hero":"${player}"}`, '--progress', ...more);
  const ada = play(first, 'ada', 0);
  const bo = play(first, 'bo', 1, '--ticks', 100);
  await bo.output();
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

  // A bot that the machine has held up for half a second has been away for a while.
  for (const [each, bot] of [[ofBo, bo], [ofCy, cy]]) {
    const { replaced_inputs: replaced, reconnects } = await bot.result();
    const away = each.last_tick - each.first_tick + 1 - each.ticks;
    assert.ok(away === 0 || (away > 0 && replaced + reconnects > 0), JSON.stringify(each));
  }

  // The ticks for which ada was away after the crash are not hers.
  assert.ok(ofAda.ticks > ofBo.ticks + ofCy.ticks && ofAda.ticks < tick, JSON.stringify(ofAda));
});

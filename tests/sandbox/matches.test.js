// The games on Box2D and on Lua, through all that can happen to a match.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { after, describe, test } from 'node:test';

import { acquainted, playOn, startRedis, tickOf } from '../fleet/support.js';
import { filesIn } from '../server/support.js';
import { folder, lastingPort, reached, stopAll, until, volley } from '../support/processes.js';
import { LUA, SWARM, assertInStep, buildGame, inMatch, resultOf, serveGame } from './games.js';

after(stopAll);

// Each game's stats show that its library has done the work that the game is here for.
const GAMES = { crates: ['wood', 'iron'], swarm: ['errors_caught', 'waves'] };
const ENDLESS = { settings: { ticks: 1e6 } };
const MAPS_BYTES = 8 << 20;

const modules = { crates: await buildGame('crates'), swarm: LUA };

const serveMaps = (module, ...args) =>
  serveGame(module, ...module === LUA ? SWARM : ['--pack', 'maps'], ...args);

async function begin(server) {
  await server.create('m', ENDLESS);
  const bots = [1, 2].map((seed) => server.bot('m', '--seed', seed));
  await Promise.all(bots.map((bot) => reached(bot, 150)));
  return bots;
}

/** The quicker the machine, the later a replay's first keyframe comes: by tick 1,800 at most. */
async function awaitKeyframe(server, bot) {
  const { data } = await server.event('listening');
  const replay = `${data}/${filesIn(data, '.vrp')[0]}`;
  await until(async () => {
    await reached(bot, tickOf(bot) + 30);
    return (await volley('replay', 'info', '--json', replay).result()).keyframes > 0;
  });
}

async function finish(server, bots) {
  await server.ask('matches/m', 'DELETE');
  return assertInStep(server, 'm', bots);
}

for (const [name, module] of Object.entries(modules)) {
  describe(name, { concurrency: 2 }, () => {
    test('takes a late join and a spectator on a bad link, and its replay seeks', async () => {
      const server = await serveMaps(module, '--min-players', 1);
      const log = `${folder()}/hashes`;
      await server.create('m', ENDLESS);
      const first = server.bot('m', '--hash-log', log);
      await reached(first, 150);
      const latecomers = [server.bot('m', '--seed', 2), server.bot('m', '--spectate')];
      await until(() => latecomers.every((bot) => tickOf(bot) > 0));
      await reached(first, Math.max(tickOf(first) + 180, 660));
      await awaitKeyframe(server, first);
      const { figures, stats, replay } = await finish(server, [first, ...latecomers]);
      assert.ok(figures[0].rollbacks > 0 && figures[1].rollbacks > 0);
      for (const stat of GAMES[name]) assert.ok(stats.team[stat] > 0, stat);
      assert.ok(figures[1].bytes_down < MAPS_BYTES / 10, `a join took ${figures[1].bytes_down}`);

      const logged = readFileSync(log, 'utf8').trim().split('\n').map(JSON.parse);
      for (const line of [logged[1], logged[140], logged.at(-30)]) {
        const state = volley('replay', 'state', '--game', module, '--tick', line.tick, replay);
        assert.equal((await state.result()).hash, line.hash);
      }
    });

    test('is healed when a bit flips', async () => {
      const server = await serveMaps(module);
      await server.create('m', ENDLESS);
      const bots = [server.bot('m', '--corrupt-at', 60), server.bot('m', '--seed', 2)];
      await server.event('resync', inMatch('m'));
      await until(() => bots[0].lines.at(-1)?.resyncs > 0);
      await playOn(bots);
      await server.ask('matches/m', 'DELETE');
      const [healed, result] = [await bots[0].result(), await resultOf(server, 'm')];
      assert.deepEqual([healed.hash, healed.desyncs, result.desyncs], [result.hash, 1, 1]);
    });

    test('resumes after its server is killed', async () => {
      const args = ['--data', folder(), '--port', await lastingPort()];
      const killed = await serveMaps(module, ...args);
      const bots = await begin(killed);
      await killed.stop();
      const restarted = await serveMaps(module, ...args);
      assert.ok((await restarted.event('recovered')).tick > 0);
      await playOn(bots, 1);
      await finish(restarted, bots);
    });

    test('is handed over to another server of a fleet', async () => {
      const redis = await startRedis();
      const servers = await Promise.all([1, 2].map(() => serveMaps(module, '--fleet', redis.url)));
      await Promise.all(servers.map((server) => server.event('fleet_up')));
      await acquainted(servers);
      const [drained, other] = servers;
      const bots = await begin(drained);
      assert.equal(await drained.stop('SIGTERM'), 0);
      const { tick } = await drained.event('handed_over');
      assert.equal((await other.event('recovered')).tick, tick);
      await playOn(bots, 1);
      await finish(other, bots);
    });
  });
}

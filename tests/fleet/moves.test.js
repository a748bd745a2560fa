// Matches that move between real servers: by a kill, a drain, a freeze or a partition.
import assert from 'node:assert/strict';
import { readdirSync, rmSync } from 'node:fs';
import { after, describe, test } from 'node:test';

import { count, filesIn, receiver, serveAdmin, webhookFlags } from '../server/support.js';
import {
  agree, folder, lastingPort, reached, stopAll, until, volley,
} from '../support/processes.js';
import {
  acquainted, begin, cable, endlessPackFlags, finish, firstTo, join, joinShooter, journaled, mended,
  onlyResult, playOn, serveWithRoom, startFleet, startRedis, tickOf, total,
} from './support.js';

after(stopAll);

describe('a match', { concurrency: 4 }, () => {
  test('outlives a killed server and its disk, and then a drained one', async () => {
    const folders = [folder(), folder(), folder()];
    const pack = endlessPackFlags();
    const { servers } =
      await startFleet(3, (index) => ['--data', folders[index], ...pack], joinShooter);
    const [first, ...others] = servers;
    const bots = [first, others[0]].map((server) => server.bot('m', '--progress'));
    await Promise.all(bots.map((bot) => reached(bot, 90)));
    const [owner] = await firstTo(servers, 'started');
    const left = servers.filter((server) => server !== owner);

    const seen = Math.max(...bots.map(tickOf));
    await journaled(owner);
    await owner.stop();
    rmSync(folders[servers.indexOf(owner)], { recursive: true });
    const [newOwner, { tick }] = await firstTo(left, 'recovered');
    assert.ok(tick >= seen - 30, `resumed at ${tick}, after ${seen}`);
    await playOn(bots, 1);

    assert.equal(await newOwner.stop('SIGTERM'), 0);
    const [last] = left.filter((server) => server !== newOwner);
    const handed = await newOwner.event('handed_over');
    assert.deepEqual([handed.to, handed.tick],
      [last.address, (await last.event('recovered')).tick]);
    assert.deepEqual(filesIn(folders[servers.indexOf(newOwner)], '.vrp'), []);
    await playOn(bots, 2);
    await finish(last, bots, 'm', []);
    await last.event('ended');
    assert.equal(total(servers, 'ended'), 1);
  });

  test('has one history and one result when its frozen server wakes', async () => {
    const hooks = await receiver();
    const { servers } = await startFleet(2,
      () => ['--grace', 20, ...webhookFlags(`http://127.0.0.1:${hooks.port}`)]);
    const [sleeper, other] = servers;
    const bots = await begin(sleeper);
    sleeper.child.kill('SIGSTOP');
    await other.event('recovered');
    await playOn(bots, 1);
    const result = await finish(other, bots);

    sleeper.child.kill('SIGCONT');
    await sleeper.event('fenced');
    await until(async () => await sleeper.metric('matches') === 0);
    assert.deepEqual(await onlyResult(sleeper, 'm'), result);
    await hooks.took('match.ended');
    assert.equal(count(sleeper, 'ended'), 0);
    assert.deepEqual(new Set(hooks.attempts.filter(({ type }) => type === 'match.ended')
      .map(({ data }) => data.hash)), new Set([result.hash]));
  });

  test('stays on a server that is cut off from Redis, whoever comes to watch', async () => {
    const redis = await startRedis();
    const link = await cable(redis);
    const [owner, other] = [await join(link), await join(redis)];
    const bots = await begin(owner);
    link.cut = true;
    await owner.event('fleet_down');
    const watcher = other.bot('m', '--spectate', '--progress');
    await until(() => count(other, 'refused', ({ reason }) => reason === 'resuming') >= 2);
    link.cut = false;
    await reached(watcher, 60);
    assert.equal(count(other, 'recovered') + count(owner, 'fenced'), 0);
    await finish(other, [...bots, watcher]);
  });

  test('is handed over while it waits for its players, with its settings', async () => {
    const { servers: [first, second] } = await startFleet(2);
    const { instance } = await first.create('m', { seed: '7', settings: { ticks: 60 } });
    const early = first.bot('m');
    await first.event('joined');
    assert.equal(await first.stop('SIGTERM'), 0);
    await agree(early, second.bot('m'));
    await second.event('ended');
    const result = await onlyResult(second, 'm');
    assert.deepEqual([result.instance, result.seed, result.tick], [instance, '7', 60]);
  });

  test('with nowhere to go is drained, and moves as soon as there is somewhere', async () => {
    const { redis, servers: [alone] } = await startFleet(1);
    const bots = await begin(alone);
    await alone.create('unbegun');
    alone.child.kill('SIGTERM');
    await alone.event('ended', ({ match }) => match === 'unbegun');
    await playOn(bots);
    const late = await join(redis);
    await alone.output();
    await playOn(bots, 1);
    await finish(late, bots);
  });

  test('waits in Redis when its only server stops, for the next at that address', async () => {
    const port = await lastingPort();
    const { redis, servers: [first] } = await startFleet(1, () => ['--port', port, '--drain', 0]);
    const bots = await begin(first);
    await first.stop('SIGTERM');
    const seen = Math.max(...bots.map(tickOf));
    const second = await join(redis, ['--port', port]);
    assert.ok((await second.event('recovered')).tick >= seen);
    await playOn(bots, 1);
    await finish(second, bots);
  });

  test('comes into a fleet from the disk of a server that ran alone', async () => {
    const place = ['--port', await lastingPort(), '--data', folder()];
    const alone = await serveWithRoom(place);
    const bots = await begin(alone);
    await alone.passes('m', 60);
    await alone.stop();
    const redis = await startRedis();
    const [again, other] = [await join(redis, place), await join(redis)];
    await playOn(bots, 1);
    await acquainted([again, other]);
    await again.stop('SIGTERM');
    await playOn(bots, 2);
    await finish(other, bots);
  });

  test('is not resumed from the disk of a server that has lost it', async () => {
    const data = folder();
    const { redis, servers: [first, other] } =
      await startFleet(2, (index) => (index === 0 ? ['--data', data] : []));
    const bots = await begin(first);
    await first.stop();
    await playOn(bots, 1);
    const again = await join(redis, ['--data', data]);
    await again.event('fenced');
    await until(() => !readdirSync(data).some((name) => name.startsWith('match-')));
    await finish(again, bots);
    await other.event('ended');
    assert.deepEqual([count(again, 'ended'), count(other, 'ended')], [0, 1]);
  });

  test('that nobody comes back for gets its result', async () => {
    const { servers: [first, other] } =
      await startFleet(2, () => ['--fleet-orphan', 1, '--grace', 1]);
    const bots = await begin(first);
    await Promise.all([first, ...bots].map((each) => each.stop()));
    await other.event('ended');
    assert.equal((await onlyResult(other, 'm')).outcome, 'abandoned');
  });

  test('that no server plays any more gets its result, and frees its name', async () => {
    const redis = await startRedis();
    const [first, other] = [await join(redis), await joinShooter(redis, ['--fleet-orphan', 1])];
    const bots = await begin(first);
    await Promise.all([first, ...bots].map((each) => each.stop()));
    await other.event('ended');
    const { outcome, message } = await onlyResult(other, 'm');
    assert.deepEqual([outcome, message], ['abandoned', 'no server plays its game and version']);
    await other.create('m');
  });

  test('that has not begun goes only to a server with its pack', async () => {
    const { servers: [full, other] } = await startFleet(2, (index) =>
      (index === 0 ? ['--max-matches', 1, '--pack', 'embers', '--pack', 'aurora']
        : ['--pack', 'aurora']), joinShooter);
    await full.create('kept', { pack: 'embers' });
    assert.equal((await full.admin('matches', 'POST', { name: 'm', pack: 'embers' })).status, 503);
    assert.equal((await full.create('m', { pack: 'aurora' })).address, other.address);
    assert.equal(await full.stop('SIGTERM'), 0);
    assert.deepEqual([count(full, 'handed_over'), count(full, 'ended')], [1, 1]);
  });

  test('keeps its replay on a server that is killed just after its end', async () => {
    const data = ['--data', folder()];
    const { redis, servers: [first] } = await startFleet(1, () => data);
    const bots = await begin(first);
    bots[0].child.kill('SIGSTOP');
    await first.ask('matches/m', 'DELETE');
    await first.event('ended');
    const [{ replay }] = await first.ask('results');
    await until(async () =>
      (await volley('replay', 'info', `${data[1]}/${replay}`).output()).includes('abandoned'));
    await first.stop();

    const again = await join(redis, data);
    await mended([again]);
    assert.equal(await again.stop('SIGTERM'), 0);
    assert.deepEqual([filesIn(data[1], '.vrp'), count(again, 'ended')], [[replay], 0]);
  });
});

describe('volley load', { concurrency: true }, () => {
  const load = (server, pack) => volley('load', '--connect', server.address, '--matches', 6,
    '--seconds', 600, '--json', ...pack);
  const playing = (servers) => until(async () => {
    const players = await Promise.all(servers.map((server) => server.metric('players')));
    return players.reduce((sum, each) => sum + each) === 12;
  });
  const ticksOn = async (server) => {
    const ticks = await server.metric('ticks_total');
    await until(async () => await server.metric('ticks_total') > ticks + 300);
  };

  test('follows its matches through a kill and a drain', async () => {
    const pack = endlessPackFlags();
    const { servers } = await startFleet(3, () => pack, joinShooter);
    const players = load(servers[0], pack);
    await until(() => count(servers[0], 'started') === 6);
    await ticksOn(servers[0]);
    await journaled(servers[0]);
    await servers[0].stop();
    await playing(servers.slice(1));
    await servers[1].stop('SIGTERM');
    await playing([servers[2]]);
    await ticksOn(servers[2]);
    await players.stop('SIGTERM');
    const figures = await players.result();
    assert.deepEqual([figures.seats_lost, figures.desyncs, total(servers, 'started')], [0, 0, 6]);
    assert.ok(figures.seats_regained >= 12 + 2 * count(servers[1], 'handed_over'));
    assert.ok(figures.longest_gap_ms > 2000);
  });

  test('takes its seats back from a lone server that restarts', async () => {
    const [pack, port] = [endlessPackFlags(), await lastingPort()];
    const place = ['--port', port, '--data', folder(), '--busy-percent', 100, ...pack];
    const first = await serveAdmin(place);
    const players = load(first, pack);
    await until(() => count(first, 'started') === 6);
    for (const { name } of await first.ask('matches')) await first.passes(name, 60);
    await first.stop();
    const second = await serveAdmin(place);
    await until(() => count(second, 'rejoined') >= 12);
    await ticksOn(second);
    await players.stop('SIGTERM');
    assert.deepEqual([(await players.result()).seats_lost, count(second, 'started')], [0, 0]);
  });
});

// Resuming matches after a crash, and what a game's own faults can and cannot do to a server.
import assert from 'node:assert/strict';
import { existsSync, rmSync, statSync } from 'node:fs';
import { after, describe, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';

import { agree, folder, lastingPort, stopAll, until, volley } from '../support/processes.js';
import { count, filesIn, gameModule, of, pair, serveAdmin, serveTally } from './support.js';

after(stopAll);

describe('a restarted server', { concurrency: true }, () => {
  test('serves at once, and starts a match\'s grace when that match is ready', async () => {
    const [data, hold] = [folder(), `${folder({ hold: '' })}/hold`];
    const args = ['--data', data, '--port', await lastingPort()];
    const first = await serveTally(args);
    await first.create('slow', { settings: { rerun: 'slowly' } });
    const bots = pair(first, 'slow');
    await first.passes('slow', 70);
    await first.stop();

    const second = await serveTally([...args, '--grace', 6], { TALLY_HOLD: hold });
    const graceIsOver = sleep(6500);
    assert.equal((await second.admin('matches/slow')).status, 503);
    assert.equal((await second.admin('matches', 'POST', { name: 'slow' })).status, 409);
    assert.equal(await second.metric('recovering_matches'), 1);
    await second.create('new');
    await graceIsOver;
    rmSync(hold);
    await second.endOnceRejoined('slow');
    await agree(...bots);
  });

  test('has little to run again, since heavy ticks bring keyframes sooner', async () => {
    const keyframesOf = async (sleepUs) => {
      const data = folder();
      const server = await serveTally(['--data', data, '--min-players', 1]);
      await server.create('m', { settings: { sleep_us: sleepUs, ticks: 150 } });
      await server.bot('m').output();
      await server.stop('SIGTERM');
      const replay = `${data}/${filesIn(data, '.vrp')[0]}`;
      await volley('replay', 'verify', '--game', gameModule(), replay).output();
      return (await volley('replay', 'info', '--json', replay).result()).keyframes;
    };
    const [light, heavy] = await Promise.all([0, 10_000].map(keyframesOf));
    assert.ok(heavy >= 5 && light < heavy / 2, `${light} and ${heavy} keyframes`);
  });

  test('keeps a match that a backend had set up, and that nobody had joined', async () => {
    const data = folder();
    const first = await serveTally(['--data', data]);
    const created = await first.create('m', { seed: '7', settings: { ticks: 40 } });
    await first.stop();
    const second = await serveTally(['--data', data]);
    await second.event('recovered');
    assert.deepEqual(await second.ask('matches'), [created]);
    await agree(...pair(second, 'm'));
    assert.equal((await second.event('ended')).instance, created.instance);
  });

  test('leaves a match of a version that it lacks to one that has it', async () => {
    const data = folder();
    const first = await serveTally(['--data', data]);
    pair(first, 'm');
    await first.passes('m', 40);
    await first.stop();
    const newer = await serveAdmin(['--data', data, '--game', gameModule('tally-3')]);
    assert.match((await newer.event('not_recovered')).message, /tally version 2/);
    await newer.stop();
    const both = await serveTally(['--data', data, '--game', gameModule('tally-3')]);
    await both.event('recovered');
  });

  test('ends a match that crashes while it is run again, and does not crash', async () => {
    const data = folder();
    const first = await serveTally(['--data', data]);
    await first.create('poison', { settings: { rerun: 'crash' } });
    for (const name of ['poison', 'good']) pair(first, name);
    await Promise.all(['poison', 'good'].map((name) => first.passes(name, 40)));
    await first.stop();
    const second = await serveTally(['--data', data]);
    assert.match((await second.event('ended', of('poison'))).message, /crashed/);
    await second.event('recovered', of('good'));
    assert.equal(count(second, 'restarted'), 0);
  });
});

describe('a game that is run again for a bundle', { concurrency: true }, () => {
  for (const [fault, said] of [['crash', /crashed/], ['hang', /hung/]]) {
    test(`may ${fault}, and holds up no journal`, async () => {
      const data = folder();
      const server = await serveTally(['--data', data, '--min-players', 1]);
      await server.create('m', { settings: { rerun: fault } });
      const bot = server.bot('m', '--corrupt-at', 30);
      await server.event('evidence');

      const replay = `${data}/${filesIn(data, '.vrp')[0]}`;
      const { size } = statSync(replay);
      await until(() => statSync(replay).size > size + 500);
      if (fault === 'hang') assert.equal(count(server, 'bundle'), 0);
      const { path, message } = await server.event('bundle');
      assert.match(message, said);
      assert.ok(existsSync(`${path}/client.evidence`) && !existsSync(`${path}/server.state`));
      await server.ask('matches/m', 'DELETE');
      await bot.output();
      assert.equal(await server.stop('SIGTERM'), 0);
    });
  }
});

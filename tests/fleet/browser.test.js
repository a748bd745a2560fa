// The game page in real Chromium, as its match moves through a fleet.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { until } from '../support/processes.js';
import { gameBrowser, passes, playsOn, shows, status } from '../web/support.js';
import { firstTo, joinShooter, onlyResult, startFleet, total } from './support.js';

const browser = await gameBrowser();

test('a page finds its match, and follows it through a kill, a reload and a drain', async () => {
  browser.expectNoise(/WebSocket|ERR_CONNECTION/);
  const { servers: [owner, ...others] } = await startFleet(3, () => [], joinShooter);
  const bot = owner.bot('m', '--seat', 0, '--progress');
  await owner.event('joined');
  const page = await browser.open(`${others[0].url}#match=m`);
  await passes(page, 60);
  const isBack = (server) => server.event('rejoined', ({ seat }) => seat === 1);

  await owner.stop();
  const [heir] = await firstTo(others, 'recovered');
  await isBack(heir);
  await playsOn(page, 30);
  await page.reload();
  await passes(page, 1);
  assert.equal((await status(page)).seat, 1);
  await heir.stop('SIGTERM');
  const last = others.find((server) => server !== heir);
  await isBack(last);
  await playsOn(page, 30);

  await last.ask('matches/m', 'DELETE');
  const { hash, tick, desyncs } = await onlyResult(last, 'm');
  await until(async () => (await status(page)).confirmed_tick === tick);
  assert.deepEqual([(await status(page, tick)).hash, (await bot.result()).hash, desyncs],
    [hash, hash, 0]);
  await shows(page, 'The match has ended');
  assert.equal(total(others, 'joined'), 0, 'the page took a new seat');
});

// The game page in real Chromium, as its match moves through a fleet.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { awaitResult } from '../server/support.js';
import { until } from '../support/processes.js';
import {
  PATIENT_FLAGS, endlessPack, gameBrowser, passes, playsOn, shows, status,
} from '../web/support.js';
import { firstTo, joinShooter, journaled, startFleet, total } from './support.js';

const browser = await gameBrowser();

test('a page finds its match, and follows it through a kill, a reload and a drain', async () => {
  browser.expectNoise(/WebSocket|ERR_CONNECTION/);
  const flags = [...PATIENT_FLAGS, '--pack', endlessPack()];
  const { servers: [owner, ...others] } = await startFleet(3, () => flags, joinShooter);
  const bot = owner.bot('m', '--seat', 0, '--progress');
  await owner.event('joined');
  const page = await browser.open(`${others[0].url}#match=m`);
  await passes(page, 60);
  const isBack = (server) => server.event('rejoined', ({ seat }) => seat === 1);

  await journaled(owner);
  await owner.stop();
  const [newOwner] = await firstTo(others, 'recovered');
  await isBack(newOwner);
  await playsOn(page, 30);
  await page.reload();
  await passes(page, 1);
  assert.equal((await status(page)).seat, 1);
  await newOwner.stop('SIGTERM');
  const last = others.find((server) => server !== newOwner);
  await isBack(last);
  await playsOn(page, 30);

  await last.ask('matches/m', 'DELETE');
  const { hash, tick, desyncs } = await awaitResult(last, 'm');
  await until(async () => (await status(page)).confirmed_tick === tick);
  assert.deepEqual([(await status(page, tick)).hash, (await bot.result()).hash, desyncs],
    [hash, hash, 0]);
  await shows(page, 'The match has ended');
  assert.equal(total(others, 'joined'), 0, 'the page took a new seat');
});

// The game page in a tab that is really in the background: Chromium has a window here, and none of
// the flags with which a test driver keeps every tab awake.
import assert from 'node:assert/strict';
import { after, test } from 'node:test';

import { chromium } from 'playwright-core';

import { Process, folder, stopAll, until } from '../support/processes.js';
import {
  FIRE, SOFTWARE_WEBGL, assertInStep, holds, leave, openDisplay, passes, serveGame, shows, status,
} from './support.js';

after(stopAll);

const MINUTE_TICKS = 3600;

// Chromium slows a hidden tab's timers to one a second, and after five minutes to one a minute.
const THROTTLE_SOON = '--enable-features=IntensiveWakeUpThrottling:grace_period_seconds/10';

test('a tab that is left in the background for a minute keeps its seat, in step', async () => {
  const server = await serveGame('--grace', 5);
  const bot = server.bot('m', '--seat', 0, '--progress');
  await server.event('joined');

  const display = await openDisplay();
  const program = new Process('chromium', [
    '--no-sandbox', '--no-first-run', '--remote-debugging-port=0', `--user-data-dir=${folder()}`,
    '--disable-background-networking', '--disable-component-update', '--window-size=500,400',
    '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1', THROTTLE_SOON, ...SOFTWARE_WEBGL,
    'about:blank',
  ], { env: { DISPLAY: display.name } });
  const [address] = await until(() => program.stderr.match(/ws:\/\/\S+/));
  const browser = await chromium.connectOverCDP(address, { noDefaults: true });
  const devtools = await browser.newBrowserCDPSession();
  try {
    const page = await until(() => browser.contexts()[0].pages()[0]);
    // A tab that has just been heard is left awake for half a minute.
    await page.addInitScript(() => delete window.AudioContext);
    await page.goto(`${server.url}#match=m`);
    await passes(page, 10);
    await page.keyboard.down('Space');
    await holds(server, 1, FIRE);

    await devtools.send('Target.createTarget', { url: 'about:blank' });
    await until(() => page.evaluate(() => document.hidden));
    await page.evaluate(() => {
      window.timerCalls = 0;
      setInterval(() => window.timerCalls++, 10);
    });
    const { tick: hiddenAt } = await status(page);
    await until(() => bot.lines.at(-1).confirmed_tick > hiddenAt + MINUTE_TICKS);
    await assertInStep(page, bot);
    assert.ok(await page.evaluate(() => window.timerCalls) < 1500, 'its timers were not slowed');
    assert.equal((await status(page)).desyncs, 0);

    await page.bringToFront();
    await shows(page, 'Playing with');
    await leave(page);
    const inputs = new Set(server.inputsOf(1).slice(hiddenAt + 60));
    assert.deepEqual(inputs, new Set([0]), 'a key stayed down');
  } finally {
    await devtools.send('Browser.close');
    await program.status;
    await display.close();
  }
});

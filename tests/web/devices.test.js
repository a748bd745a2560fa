// The game page with fingers, a gamepad and a speaker.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';

import { watchForText } from '../support/browser.js';
import { until, volley } from '../support/processes.js';
import {
  BOMB, DOWN, FIRE, FOCUS, LEFT, PHONE, RIGHT, UP, assertJoiningSound, bomb, button, drop,
  emptyPack, gameBrowser, holds, leave, passes, playsOn, serveGame, shows, smallTargets, status,
} from './support.js';

const browser = await gameBrowser();

/** A page in seat 1, beside a bot. */
async function joinBot(options) {
  const server = await serveGame();
  server.bot('m', '--seat', 0);
  await server.event('joined');
  const page = await browser.open(`${server.url}#match=m`, options);
  await passes(page, 10);
  return { server, page };
}

test('on a phone, a drag moves and fires, and buttons bomb and pause', async () => {
  const { viewport } = PHONE;
  const { server, page } = await joinBot(PHONE);
  const device = await page.context().newCDPSession(page);
  const touch = (type, ...touchPoints) =>
    device.send('Input.dispatchTouchEvent', { type, touchPoints });
  const middleOf = async (name) => {
    const { x, y, width, height } = await button(page, name).boundingBox();
    assert.ok(height >= 44 && y + height <= viewport.height, `${name} is hard to press`);
    return { id: 1, x: x + width / 2, y: y + height / 2 };
  };

  // A thumb that misses Bomb and lands on Leave costs nothing, and the next drag plays on.
  await button(page, 'Leave').tap();
  await shows(page, 'You will give up your seat');
  await page.touchscreen.tap(10, 10);
  await page.locator('#dialog').waitFor({ state: 'hidden' });

  const finger = { id: 0, x: 200, y: 300 };
  await touch('touchStart', finger);
  Object.assign(finger, { x: 120, y: 220 });
  await touch('touchMove', finger);
  await until(() => server.inputsOf(1).includes(LEFT | UP | FIRE));
  await holds(server, 1, FIRE);
  const thumb = await middleOf('Bomb');
  const bombs = await bomb(server, 1, async () => {
    await touch('touchStart', finger, thumb);
    await playsOn(page);
    await touch('touchEnd');
  });
  assert.equal(bombs[0], FIRE | BOMB, 'the ship had stopped by then');
  await holds(server, 1, 0);
  await touch('touchStart', await middleOf('Pause'));
  await touch('touchEnd');
  await server.event('paused');
  await shows(page, 'The ship fires while your finger is down');
  assert.deepEqual(await smallTargets(page), []);
});

test('on a phone, a pack has its own buttons, and a replay all of its controls', async () => {
  const server = await serveGame('--min-players', 1);
  const page = await browser.open(server.url, PHONE);
  await shows(page, 'Create a match');
  assert.deepEqual(await smallTargets(page), []);
  const touchButtons = () => page.locator('[data-button]:visible').allTextContents();
  await page.getByLabel('Lives').fill('99');
  await button(page, 'destroids').tap();
  await button(page, 'Pause').tap();
  await shows(page, 'to turn, and further to thrust');
  assert.deepEqual(await touchButtons(), ['Hyperspace', 'Pause']);
  assert.doesNotMatch(await page.locator('#key-list').textContent(), /bomb|focus/);
  await leave(page);

  await page.getByLabel('A name for the match').fill('m');
  await button(page, 'Create a match').tap();
  await passes(page, 10);
  await button(page, 'Pause').tap();
  assert.deepEqual(await touchButtons(), ['Bomb', 'Focus', 'Pause']);
  await server.event('paused');
  await playsOn(page, 60);
  await server.ask('matches/m', 'DELETE');
  await shows(page, 'The match has ended');
  const { replay } = await server.event('ended');
  const path = `${server.data}/${replay}`;
  await until(async () => (await volley('replay', 'verify', path).status) === 0);

  const labelShown = await watchForText(page, 'The players paused the match here');
  await drop(page, 'paused.vrp', readFileSync(path));
  await labelShown();
  await button(page, 'Faster').tap();
  await shows(page, 'Speed ×2');
  await button(page, 'Watch again').waitFor();
  assert.deepEqual(await smallTargets(page), []);
  const { tick: last } = await status(page);
  for (let presses = 0; presses < 3; presses++) await button(page, 'Slower').tap();
  await shows(page, 'Speed 1/4');
  await button(page, 'Restart').tap();
  await until(async () => (await status(page)).tick < last);

  await page.goBack();
  await shows(page, 'Create a match');
  assert.equal(server.lines.filter(({ event }) => event === 'joined').length, 1);
});

test('a gamepad moves, fires, bombs once and pauses, and lets go when unplugged', async () => {
  const { server, page } = await joinBot({
    // A browser leaves a hole where an earlier pad was.
    prepare: (context) =>
      context.addInitScript(() => (navigator.getGamepads = () => [null, window.pad ?? null])),
  });
  const hold = (axes, ...down) => {
    const buttons = Array.from({ length: 17 }, (_, index) => ({ pressed: down.includes(index) }));
    return page.evaluate((pad) => {
      window.pad = pad;
      return new Promise(requestAnimationFrame);
    }, axes && { axes, buttons });
  };
  const [A, B, X, START, PAD_DOWN] = [0, 1, 2, 9, 13];

  for (const [pad, buttons] of [
    [[[0.2, -0.2], X], FOCUS], [[[-1, -0.8], A], LEFT | UP | FIRE], [[[1, 0]], RIGHT], [[null], 0],
  ]) {
    await hold(...pad);
    await holds(server, 1, buttons);
  }
  const bombs = await bomb(server, 1, async () => {
    await hold([0, 0]);
    await hold([0, 0], PAD_DOWN, B);
    await playsOn(page);
  });
  assert.equal(bombs[0], DOWN | BOMB);
  await hold([0, 0], START);
  await server.event('paused');
});

test('the page is heard after a click, at the right pitch and level', async () => {
  const server = await serveGame('--pack', emptyPack());
  // What the page schedules is rendered by the browser's own audio engine, into memory.
  const page = await browser.open(server.url, {
    prepare: (context) => context.addInitScript(() => {
      window.AudioContext = function () {
        window.audio = new OfflineAudioContext(1, 24_000, 48_000);
        return Object.defineProperty(window.audio, 'state', { value: 'running' });
      };
      const { start } = AudioBufferSourceNode.prototype;
      AudioBufferSourceNode.prototype.start = function () {
        window.hasPlayed = true;
        start.call(this);
      };
    }),
  });
  await button(page, 'Create a match').click();
  const { match } = await server.event('joined');
  await until(() => page.evaluate(() => 'audio' in window));
  await shows(page, 'Waiting for a partner');
  // A partner who never fires, so that the joining is all there is to hear.
  await browser.open(`${server.url}#match=${match}`);
  await until(() => page.evaluate(() => window.hasPlayed), 'a sound');
  const samples = await page.evaluate(async () =>
    [...(await window.audio.startRendering()).getChannelData(0)]);
  assertJoiningSound(samples, 48_000);
});

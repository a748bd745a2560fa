// The game page with fingers, a gamepad and a speaker.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';

import { serveAdmin } from '../server/support.js';
import { folder, serve, shortPack, until, volley } from '../support/processes.js';
import {
  BOMB, DOWN, FIRE, FOCUS, LEFT, PHONE, RIGHT, UP, assertJoiningSound, button, drop, gameBrowser,
  inputsOf, leave, passes, playsOn, shows, smallTargets, status,
} from './support.js';

const browser = await gameBrowser();

/** A page in seat 1, beside a bot. `finish()` gives every input that the server took from it. */
async function joinBot(options) {
  const data = folder();
  const server = await serve('--data', data, '--pack', shortPack(30_000), '--deadline', 30);
  const bot = server.bot('m', '--seat', 0);
  await server.event('joined');
  const page = await browser.open(`${server.url}#match=m`, options);
  await passes(page, 10);
  async function finish() {
    await leave(page);
    await bot.stop('SIGTERM');
    return inputsOf(server, data, 1);
  }
  return { server, page, finish };
}

test('on a phone, a drag moves and fires, and buttons bomb and pause', async () => {
  const { viewport } = PHONE;
  const { server, page, finish } = await joinBot(PHONE);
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
  await playsOn(page, 40);
  const thumb = await middleOf('Bomb');
  await touch('touchStart', finger, thumb);
  await playsOn(page);
  await touch('touchEnd');
  await playsOn(page);
  await touch('touchStart', await middleOf('Pause'));
  await touch('touchEnd');
  await server.event('paused');
  await shows(page, 'The ship fires while your finger is down');
  assert.deepEqual(await smallTargets(page), []);

  const inputs = await finish();
  assert.ok(inputs.includes(LEFT | UP | FIRE));
  assert.deepEqual(inputs.filter((input) => input & BOMB), [FIRE | BOMB], 'it had stopped by then');
  assert.equal(inputs.at(-1), 0);
});

test('on a phone, a pack has its own buttons, and a replay all of its controls', async () => {
  const data = folder();
  const server =
    await serveAdmin(['--data', data, '--pack', shortPack(30_000), '--min-players', 1]);
  const page = await browser.open(server.url, PHONE);
  await shows(page, 'Create a match');
  assert.deepEqual(await smallTargets(page), []);
  const touchButtons = () => page.locator('[data-button]:visible').allTextContents();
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
  const path = `${data}/${replay}`;
  await until(async () => (await volley('replay', 'verify', path).status) === 0);

  const isLabelled = page.waitForFunction(() =>
    document.body.innerText.includes('The players paused the match here'), null, { polling: 10 });
  await drop(page, 'paused.vrp', readFileSync(path));
  await isLabelled;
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
  const { server, page, finish } = await joinBot({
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

  for (const held of [[[0.2, -0.2], X], [[-1, -0.8], A], [[0, 0], PAD_DOWN, B], [[1, 0]], [null]]) {
    await hold(...held);
    await playsOn(page);
  }
  await hold([0, 0], START);
  await server.event('paused');

  const inputs = await finish();
  const held = inputs.map((input) => input & ~BOMB);
  const changes = held.filter((input, tick) => input !== held[tick - 1]);
  assert.deepEqual(changes, [0, FOCUS, LEFT | UP | FIRE, DOWN, RIGHT, 0]);
  assert.equal(inputs.filter((input) => input & BOMB).length, 1);
});

test('the page is heard after a click, at the right pitch and level', async () => {
  const server = await serve('--pack', shortPack(30_000));
  // What the page schedules is rendered by the browser's own audio engine, into memory.
  const page = await browser.open(server.url, {
    prepare: (context) => context.addInitScript(() => {
      window.AudioContext = function () {
        window.audio = new OfflineAudioContext(1, 24_000, 48_000);
        return Object.defineProperty(window.audio, 'state', { value: 'running' });
      };
    }),
  });
  await button(page, 'Create a match').click();
  const { match } = await server.event('joined');
  await until(() => page.evaluate(() => 'audio' in window));
  await shows(page, 'Waiting for a partner');
  // A partner who never fires, so that the joining is all there is to hear.
  await browser.open(`${server.url}#match=${match}`);
  await passes(page, 20);
  const samples = await page.evaluate(async () =>
    [...(await window.audio.startRendering()).getChannelData(0)]);
  assertJoiningSound(samples, 48_000);
});

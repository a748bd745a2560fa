// The game page with fingers, a gamepad and a speaker.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { folder, serve, shortPack, until } from '../support/processes.js';
import {
  BOMB, DOWN, FIRE, FOCUS, LEFT, RIGHT, UP, assertJoiningSound, button, gameBrowser, inputsOf,
  passes, playsOn, shows,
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
    await button(page, 'Leave').click();
    await bot.stop('SIGTERM');
    return inputsOf(server, data, 1);
  }
  return { server, page, finish };
}

test('on a phone, a drag moves and fires, and buttons bomb and pause', async () => {
  const viewport = { width: 320, height: 568 };
  const { server, page, finish } = await joinBot({ viewport, hasTouch: true, isMobile: true });
  const device = await page.context().newCDPSession(page);
  const touch = (type, ...touchPoints) =>
    device.send('Input.dispatchTouchEvent', { type, touchPoints });
  const middleOf = async (name) => {
    const { x, y, width, height } = await button(page, name).boundingBox();
    assert.ok(height >= 44 && y + height <= viewport.height, `${name} is hard to press`);
    return { id: 1, x: x + width / 2, y: y + height / 2 };
  };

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

  const inputs = await finish();
  assert.ok(inputs.includes(LEFT | UP | FIRE));
  assert.deepEqual(inputs.filter((input) => input & BOMB), [FIRE | BOMB], 'it had stopped by then');
  assert.equal(inputs.at(-1), 0);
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

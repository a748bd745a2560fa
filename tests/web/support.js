// What the tests of the page and of volley-play share.
import assert from 'node:assert/strict';
import { after, afterEach } from 'node:test';

import { launchBrowser } from '../support/browser.js';
import { Process, stopAll, until, volley } from '../support/processes.js';

export const [LEFT, RIGHT, UP, DOWN, FIRE, FOCUS, BOMB] = [1, 2, 4, 8, 16, 32, 64];

export const SOFTWARE_WEBGL = ['--use-angle=swiftshader', '--enable-unsafe-swiftshader'];

// Drawing in software costs by the pixel and by the frame. Ticks do not wait for frames.
const SMALL = { viewport: { width: 420, height: 360 } };
function drawSeldom() {
  const request = window.requestAnimationFrame;
  window.requestAnimationFrame = (callback) => setTimeout(() => request(callback), 80);
}

/**
 * Chromium for one file of tests. After each test its pages are closed, and must have logged
 * nothing but what was named to `expectNoise`.
 */
export async function gameBrowser() {
  const browser = await launchBrowser(SOFTWARE_WEBGL);
  const contexts = [];
  let expected = /^$/;

  afterEach(async () => {
    await Promise.all(contexts.splice(0).map((context) => context.close()));
    await stopAll();
    const pattern = expected;
    expected = /^$/;
    try {
      browser.assertQuiet();
    } catch ({ actual: noise }) {
      assert.deepEqual(noise.filter((line) => !pattern.test(line)), []);
    }
  });
  after(browser.close);

  return {
    expectNoise: (pattern) => (expected = pattern),
    /** `prepare(context)` runs before the page loads. */
    async open(url, { prepare, ...options } = {}) {
      const page = await browser.open('about:blank', { ...SMALL, ...options });
      contexts.push(page.context());
      await page.context().addInitScript(drawSeldom);
      await prepare?.(page.context());
      await page.goto(url);
      return page;
    },
  };
}

export const status = (page, tick) => page.evaluate((at) => window.volley?.status(at), tick);

export const passes = (page, tick) =>
  until(async () => (await status(page))?.confirmed_tick >= tick, `tick ${tick}`);

/** Waits until the server has confirmed what the page has played so far, and some more. */
export const playsOn = async (page, ticks = 10) => passes(page, (await status(page)).tick + ticks);

export const button = (page, name) => page.getByRole('button', { name, exact: true });

/** Gives up a seat in a game that has begun, which the page asks about. */
export async function leave(page) {
  await button(page, 'Leave').click();
  await button(page, 'Yes, leave').click();
}

export const PHONE = { viewport: { width: 320, height: 568 }, hasTouch: true, isMobile: true };

/** The controls on show that a finger would find too small. */
export const smallTargets = (page) => page.locator('a, button, input, select').evaluateAll((all) =>
  all.filter((control) => {
    const { width, height } = control.getBoundingClientRect();
    return width > 0 && Math.min(width, height) < 44;
  }).map((control) => control.outerHTML));

export const shows = (page, text) =>
  page.getByText(text).filter({ visible: true }).first().waitFor();

export const drop = (page, name, bytes) => page.evaluate((file) => {
  const dataTransfer = new DataTransfer();
  const content = Uint8Array.from(atob(file.base64), (byte) => byte.charCodeAt(0));
  dataTransfer.items.add(new File([content], file.name));
  window.dispatchEvent(new DragEvent('drop', { dataTransfer, cancelable: true }));
}, { name, base64: bytes.toString('base64') });

/** Every input that a seat had, from the replay of a match that has ended. Stops the server. */
export async function inputsOf(server, data, seat) {
  const { replay } = await server.event('ended');
  await server.stop('SIGTERM');
  const log = volley('replay', 'hashes', `${data}/${replay}`);
  await log.output();
  return log.lines.slice(1).map((line) => parseInt(line.inputs[`seat${seat}`], 16));
}

/** An X display of the test's own. */
export async function openDisplay() {
  const server = new Process('Xvfb', ['-displayfd', 1, '-screen', 0, '1100x900x24']);
  const number = await until(() => server.stdout.trim());
  return { name: `:${number}`, close: () => server.stop('SIGTERM') };
}

/** The peak of some samples, and the pitch that is strongest in them, from 50 Hz to 4 kHz. */
export function measure(samples, rate) {
  let [pitch, strongest] = [0, 0];
  for (let hertz = 50; hertz < 4000; hertz *= 1.01) {
    let [real, imaginary] = [0, 0];
    samples.forEach((sample, index) => {
      real += sample * Math.cos((2 * Math.PI * hertz * index) / rate);
      imaginary += sample * Math.sin((2 * Math.PI * hertz * index) / rate);
    });
    const strength = Math.hypot(real, imaginary);
    if (strength > strongest) [pitch, strongest] = [hertz, strength];
  }
  return { pitch, peak: samples.reduce((most, sample) => Math.max(most, Math.abs(sample)), 0) };
}

/** A game's first sound, as a ship joins, is three notes that rise by an octave from 440 Hz. */
export function assertJoiningSound(samples, rate) {
  const start = samples.findIndex((sample) => sample !== 0);
  assert.ok(start >= 0, 'it is silent');
  const noteLength = Math.floor(rate / 12);
  [440, 622, 880].forEach((hertz, note) => {
    const from = start + note * noteLength;
    const { pitch, peak } = measure(samples.slice(from, from + noteLength), rate);
    assert.ok(Math.abs(pitch / hertz - 1) < 0.03, `note ${note} is at ${pitch} Hz`);
    assert.ok(peak > 0.03 && peak < 0.5, `note ${note} peaks at ${peak}`);
  });
}

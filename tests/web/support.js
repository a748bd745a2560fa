// What the tests of the page and of volley-play share.
import assert from 'node:assert/strict';
import { cpSync, readFileSync } from 'node:fs';
import { after, afterEach } from 'node:test';

import { filesIn, serveAdmin } from '../server/support.js';
import { launchBrowser } from '../support/browser.js';
import { Process, folder, shortPack, stopAll, until } from '../support/processes.js';

export const [LEFT, RIGHT, UP, DOWN, FIRE, FOCUS, BOMB] = [1, 2, 4, 8, 16, 32, 64];

export const SOFTWARE_WEBGL = ['--use-angle=swiftshader', '--enable-unsafe-swiftshader'];

// Drawing in software costs by the pixel and by the frame. Ticks do not wait for frames.
const SMALL = { viewport: { width: 420, height: 360 } };
function drawSeldom() {
  const request = window.requestAnimationFrame;
  window.requestAnimationFrame = (callback) => setTimeout(() => request(callback), 80);
}

// An offline game draws its seed as 53 bits, so this makes it 1.
function fixOfflineSeed() {
  const draw = Math.random;
  Math.random = () => (new Error().stack.includes('playOffline') ? 2 ** -53 : draw());
}

/** The folder of a pack called `endless`, which outlasts any test and in which no ship is hit. */
export function endlessPack() {
  const path = `${folder()}/endless`;
  cpSync(shortPack(36_000), path, { recursive: true });
  return path;
}

/** As long a pack, in which the only sound is that of a ship joining. */
export const emptyPack = () => folder({
  'game.json': '{"playlist": [{"run": "main", "rest_ticks": 0}]}',
  'main.bs': '(defn main [] (wait 36000))',
});

/** With these, no seat is lost and no match is refused because the machine is slow. */
export const PATIENT_FLAGS = ['--seed', 1, '--grace', 600, '--deadline', 30, '--busy-percent', 100];

/**
 * A server that has the admin API, and by default the endless pack. For its only match,
 * `inputsOf(seat)` gives every input that the journal has so far, from tick 1 on.
 */
export async function serveGame(...args) {
  const data = folder();
  const pack = args.includes('--pack') ? [] : ['--pack', endlessPack()];
  const server =
    await serveAdmin([...PATIENT_FLAGS, '--data', data, '--hash-logs', ...pack, ...args]);
  const inputsOf = (seat) => filesIn(data, '.jsonl')
    .flatMap((name) => readFileSync(`${data}/${name}`, 'utf8').split('\n').slice(1, -1))
    .map((line) => parseInt(JSON.parse(line).inputs[`seat${seat}`], 16));
  return Object.assign(server, { data, inputsOf });
}

/** Waits until what a seat now holds has reached the journal. */
export const holds = (server, seat, buttons) =>
  until(() => server.inputsOf(seat).at(-1) === buttons, `the input ${buttons}`);

/**
 * Calls `press` until the journal has a bomb of the seat, since a server drops a press that is
 * over half a second late. No press may count twice. Gives the inputs that have a bomb.
 */
export async function bomb(server, seat, press) {
  for (let presses = 1; presses <= 20; presses++) {
    await press();
    const [{ tick }] = await server.ask('matches');
    const bombs = () => server.inputsOf(seat).filter((input) => input & BOMB);
    await until(() => server.inputsOf(seat).length > tick + (bombs().length > 0 ? 0 : 120));
    assert.ok(bombs().length <= presses, `${presses} presses gave ${bombs().length} bombs`);
    if (bombs().length > 0) return bombs();
  }
  return assert.fail('no press reached the server');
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
      for (const script of [drawSeldom, fixOfflineSeed]) await page.context().addInitScript(script);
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

/**
 * Requires that the page has the hash that a bot with --progress next reports. A snapshot skips
 * ticks, so a later report may have to do.
 */
export async function assertInStep(page, bot) {
  const earlier = bot.lines.length;
  const [pageHash, botHash] = await until(async () => {
    for (const { confirmed_tick: tick, hash } of bot.lines.slice(earlier)) {
      const found = (await status(page, tick))?.hash;
      if (tick > 0 && /[^0]/.test(found ?? '')) return [found, hash];
    }
    return undefined;
  }, 'a tick that both have confirmed');
  assert.equal(pageHash, botHash);
}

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

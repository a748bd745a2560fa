// The pattern testbed in real Chromium, from its own folder on a static host.
import assert from 'node:assert/strict';
import { after, afterEach, test } from 'node:test';

import { launchBrowser, serveFolder } from '../support/browser.js';
import { BUILD, until } from '../support/processes.js';

const browser = await launchBrowser();
const host = await serveFolder(`${BUILD}/clients/web/testbed`, '/some/where/');
let page;
afterEach(() => page.close().then(browser.assertQuiet));
after(() => browser.close().finally(host.close));

async function open(script) {
  page = await browser.open(`${host.url}#${script ? new URLSearchParams({ script }) : ''}`,
    { viewport: { width: 900, height: 500 }, permissions: ['clipboard-read', 'clipboard-write'] });
  await page.locator('#figures:not(:empty)').waitFor();
}

async function figures() {
  const text = await page.evaluate(() => new Promise((resolve) =>
    requestAnimationFrame(() => resolve(document.getElementById('figures').value))));
  const [, tick, actors, hash] = text.match(/tick (\d+) · (\d+) actors · hash (\w+)/);
  return { tick: Number(tick), actors: Number(actors), hash };
}

const reaches = (test) => until(async () => test(await figures()), test);
const press = (name) => page.getByRole('button', { name, exact: true }).click();
const scrub = (tick) => page.getByLabel('Timeline').fill(String(tick));
const picture = () => page.locator('#field').evaluate((canvas) => canvas.toDataURL());

async function write(text) {
  await page.getByLabel('The script').press('ControlOrMeta+a');
  await page.keyboard.insertText(text);
}

test('each example of the gallery runs', async () => {
  await open();
  const titles = await page.locator('#gallery option:not([hidden])').allTextContents();
  assert.equal(titles.length, 12);
  const pictures = new Set();
  for (const title of titles) {
    await page.getByLabel('Examples').selectOption(title);
    await reaches(({ tick, actors }) => tick > 60 && actors > (title.includes('lasers') ? 0 : 4));
    assert.equal(await page.getByRole('alert').textContent(), '', title);
    pictures.add(await picture());
  }
  assert.equal(pictures.size, 12);
});

test('the timeline pauses, steps, scrubs and rewinds to the same states', async () => {
  await open('(defn main [] (forever (fan 3 :speed (rand 2 5)) (wait 2)))');
  await reaches(({ tick }) => tick > 100);
  await press('Pause');
  const paused = await figures();
  await press('One tick on');
  assert.equal((await figures()).tick, paused.tick + 1);
  await press('One tick back');
  assert.deepEqual(await figures(), paused);
  await scrub(7);
  assert.deepEqual(Object.values(await figures()).slice(0, 2), [7, 1 + 4 * 3]);
  await scrub(paused.tick);
  assert.deepEqual(await figures(), paused);

  const plain = await picture();
  await page.getByLabel('Hit circles').check();
  await until(async () => (await picture()) !== plain);

  await write('(defn main [] (forever (fire :speed 0) (wait 1)))');
  await reaches(({ tick, actors }) => tick === paused.tick && actors === 1 + tick);
  await press('Rewind');
  await reaches(({ tick }) => tick === 0);
});

test('errors are marked in place, and the last good script runs on', async () => {
  await open('(defn main [] (forever (fire) (wait 9)))');
  await write('(defn main []\n  "🚀" (rign 3))');
  await page.getByRole('alert').getByText('did you mean `ring`').waitFor();
  assert.equal(await page.locator('.cm-lintRange-error').textContent(), 'rign');
  const { tick: before } = await figures();
  await reaches(({ tick }) => tick > before);

  await write('(defn main []\n(wait 5)\n(/ 1   0))');
  await page.getByRole('alert').getByText('division by zero').waitFor();
  await press('Format');
  assert.equal(await page.getByLabel('The script').locator('.cm-line').nth(2).textContent(),
    '  (/ 1 0))');
});

test('a slider sets its input, and the link holds the script', async () => {
  const script =
    "; é & <b>\n(defn main [] (wait-until (= (input 'rank 0.5) 1)) (ring 40 :speed 0))";
  await open();
  await write(script);
  await press('Copy link');
  await page.getByText('Copied').waitFor();
  const link = await page.evaluate(() => navigator.clipboard.readText());
  await page.goto('about:blank');
  await page.goto(link);
  await page.getByText('; é & <b>').waitFor();
  await reaches(({ tick, actors }) => tick > 10 && actors === 1);
  await page.getByRole('slider', { name: 'rank' }).fill('1');
  await reaches(({ actors }) => actors === 40);
});

test('targets follow the mouse, or dodge by a bot in a worker', async () => {
  const once = (condition) => `(defn main [] (fork (forever (fire :speed 3) (wait 20)))
    (wait-until ${condition}) (ring 99 :speed 0))`;
  await open(once('(> (abs (- (target-x) 192)) 5)'));
  await reaches(({ actors }) => actors >= 99);
  assert.equal(page.workers().length, 1);

  await page.getByLabel('Player 1').selectOption('mouse');
  await page.getByLabel('Player 2').selectOption('bot');
  await write(once('(and (= (target-count) 2) (> (target-y :target 0) 400))'));
  await reaches(({ tick, actors }) => tick > 10 && actors < 99);
  const { width } = await page.locator('#field').boundingBox();
  await page.locator('#field').hover({ position: { x: width / 2, y: 5 } });
  await reaches(({ actors }) => actors >= 99);
});

// The pages of reports, in a real browser.
import assert from 'node:assert/strict';
import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { after, test } from 'node:test';
import { pathToFileURL } from 'node:url';

import { launchBrowser } from '../support/browser.js';
import { folder, stopAll, volley } from '../support/processes.js';
import { OTHER_ZOO, ZOO, playUntilDesync, withBug } from './zoo.js';

const browser = await launchBrowser();
after(() => browser.close().finally(stopAll));
const page =
  await browser.open('about:blank', { viewport: { width: 390, height: 800 }, isMobile: true });
const textOf = (selector) => page.locator(selector).first().innerText();

/** Runs in the page. Lists text that is off the screen, and plain words that are broken in two. */
function findUnreadable() {
  const found = [];
  const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  const range = document.createRange();
  while (walker.nextNode()) {
    for (const { 0: word, index } of walker.currentNode.data.matchAll(/[^\s-]+/g)) {
      range.setStart(walker.currentNode, index);
      range.setEnd(walker.currentNode, index + word.length);
      const boxes = [...range.getClientRects()];
      const lines = new Set(boxes.map(({ top }) => top));
      const isBroken = /^[a-z]{1,16}[.,;:]?$/i.test(word) && lines.size > 1;
      if (isBroken || boxes.some(({ right }) => right > 390)) found.push(word);
    }
  }
  return found;
}

async function show(path) {
  await page.goto(pathToFileURL(path).href);
  assert.equal(await page.evaluate('document.documentElement.scrollWidth'), 390);
  assert.deepEqual(await page.evaluate(findUnreadable), []);
}

async function assertFaultIsInChart(tick) {
  const chart = page.locator('svg[aria-label^="Inputs"]:visible');
  const bar = chart.locator('rect', { hasText: `tick ${tick}: the hashes differ` });
  const { x, width } = await bar.boundingBox();
  assert.ok(x > 0 && x + width < 390 && width > 5, `the fault is at ${x}`);
}

/** The page must say what the JSON of the same run says. */
async function assertPageOf(bug, game, ...args) {
  const path = `${folder()}/page.html`;
  const report = await withBug(bug, ...args, '--game', game, '--json', '--html', path).result(1);
  await show(path);
  assert.equal(await textOf('h1'), `Desync at tick ${report.tick}`);
  assert.equal(await textOf('.lead dd:last-child'), report.verdict ?? 'none');
  const lead = await textOf('.lead');
  for (const told of [report.cause, report.place ?? '']) {
    assert.ok(lead.includes(told.replaceAll('`', '')), told);
  }
  for (const { name } of report.fields) assert.ok((await textOf('table')).includes(name), name);
  return report;
}

test('the page leads with cause, place and next step, and fits a phone', async () => {
  const bundle = folder();
  cpSync('tests/fixtures/desync-1', bundle, { recursive: true });
  const facts = JSON.parse(readFileSync(`${bundle}/bundle.json`));
  facts.player = '<img src=x>é';
  facts.client_build.game_build = '<script>';
  writeFileSync(`${bundle}/bundle.json`, JSON.stringify(facts));
  await volley('desync', bundle, '--html', `${bundle}/page.html`).output(1);

  await show(`${bundle}/page.html`);
  assert.match(await textOf('h1 + p'), /<img src=x>é \(seat 0\)/);
  assert.match(await textOf('.lead'),
    /The client was wrong.*bullets\[id 2\]\.x, fired at main\.bs:14.*Look in the client/s);
  assert.match(await textOf('pre mark'), /^ +14 +\(/);
  assert.ok(await page.locator('pre span').count() >= 4);
  assert.match((await page.locator('.key').allInnerTexts()).join(),
    /server.*client.*hash differs/s);
  assert.equal(await page.locator('img, script').count(), 0);
  await assertFaultIsInChart((await textOf('h1')).match(/\d+/));
});

const BUG_OF_VERDICT = {
  outside: 'draw',
  server: 'fast-math',
  neither: 'uninitialised',
  rollback: 'unsaved-counter',
  global: 'static-counter',
  null: 'draw-unsaved',
};

async function bundleOf(bug) {
  for (let seed = 1; seed < 20; seed++) {
    const bundle = await playUntilDesync(bug, seed);
    if (bundle) return bundle;
  }
  return assert.fail(`${bug} seldom desyncs`);
}

for (const [verdict, bug] of Object.entries(BUG_OF_VERDICT)) {
  test(`the page of a bundle whose verdict is ${verdict}`, async () => {
    const report = await assertPageOf(bug, ZOO, 'desync', await bundleOf(bug));
    assert.equal(String(report.verdict), verdict);
    await assertFaultIsInChart(report.tick);
  });
}

test('the page of a bundle whose verdict is client', async () => {
  const report = await assertPageOf('libm', OTHER_ZOO, 'desync', await bundleOf('libm'));
  assert.equal(report.verdict, 'client');
});

test('the page of a synctest: of one build, of two, and of a game that crashes', async () => {
  for (const [bug, ...args] of [['one-shot'], ['libm', '--against', OTHER_ZOO], ['crash']]) {
    await assertPageOf(bug, ZOO, 'synctest', '--ticks', 300, ...args);
    assert.match(await textOf('h1 + p'), /^Found by a synctest/);
  }
});

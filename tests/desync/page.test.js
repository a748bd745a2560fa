// A report's page, in a real browser.
import assert from 'node:assert/strict';
import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { after, test } from 'node:test';
import { pathToFileURL } from 'node:url';

import { launchBrowser } from '../support/browser.js';
import { folder, stopAll, volley } from '../support/processes.js';

after(stopAll);

test('the page leads with cause, place and next step, and fits a phone', async (context) => {
  const bundle = folder();
  cpSync('tests/fixtures/desync-1', bundle, { recursive: true });
  const facts = JSON.parse(readFileSync(`${bundle}/bundle.json`));
  facts.player = '<img src=x>é';
  facts.client_build.game_build = '<script>';
  writeFileSync(`${bundle}/bundle.json`, JSON.stringify(facts));
  await volley('desync', bundle, '--html', `${bundle}/page.html`).output(1);

  const browser = await launchBrowser();
  context.after(() => browser.close());
  const page = await browser.open(pathToFileURL(`${bundle}/page.html`).href,
    { viewport: { width: 390, height: 800 }, isMobile: true });
  const textOf = (selector) => page.locator(selector).first().innerText();

  assert.match(await textOf('h1 + p'), /<img src=x>é \(seat 0\)/);
  assert.match(await textOf('.lead'),
    /The client was wrong.*bullets\[id 2\]\.x, fired at main\.bs:14.*Look in the client/s);
  assert.match(await textOf('pre mark'), /^ +14 +\(/);
  assert.ok(await page.locator('pre span').count() >= 4);
  assert.match((await page.locator('.key').allInnerTexts()).join(),
    /server.*client.*hash differs/s);
  assert.equal(await page.locator('img, script').count(), 0);
  assert.equal(await page.evaluate('document.documentElement.scrollWidth'), 390);
});

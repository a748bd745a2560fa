// Real Chromium and a static file server, for the tests of pages.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { delimiter, extname, join } from 'node:path';

import { chromium } from 'playwright-core';

const FLAGS = [
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-quic',
  '--disable-sync',
  '--no-first-run',
];

const TYPES = {
  '.css': 'text/css',
  '.html': 'text/html; charset=utf-8',
  '.js': 'text/javascript',
  '.json': 'application/json',
  '.mjs': 'text/javascript',
  '.svg': 'image/svg+xml',
  '.wasm': 'application/wasm',
};

// Only a guard against a hang: a busy machine is many times slower than an idle one.
const TIMEOUT_MS = 90_000;

function findChromium() {
  const found = ['chromium', 'chromium-browser', 'google-chrome']
    .flatMap((name) => process.env.PATH.split(delimiter).map((folder) => join(folder, name)))
    .find((path) => existsSync(path));
  assert.ok(found, 'there is no chromium on PATH');
  return found;
}

/**
 * Starts Chromium. `open(url, contextOptions)` gives a Playwright page with storage of its own.
 * `assertQuiet()` fails if a page has written to its console or thrown since the last call, and
 * `close()` ends with it. Each lets pass what matches the pattern that it is given.
 */
export async function launchBrowser(flags = []) {
  const browser = await chromium.launch({
    executablePath: findChromium(),
    args: [...FLAGS, ...flags],
  });
  const noise = [];
  const assertQuiet = (expected) => assert.deepEqual(
    noise.splice(0).filter((line) => !expected?.test(line)), [], 'the console is not empty');

  return {
    assertQuiet,
    async open(url, contextOptions = {}) {
      const context = await browser.newContext(contextOptions);
      context.setDefaultTimeout(TIMEOUT_MS);
      context.on('console', (message) => noise.push(`${message.type()}: ${message.text()}`));
      context.on('weberror', (thrown) => noise.push(thrown.error().stack));
      const page = await context.newPage();
      await page.goto(url);
      return page;
    },
    async close(expected) {
      await browser.close();
      assertQuiet(expected);
    },
  };
}

/**
 * Starts to watch a page for a text that may be gone again before a poll would see it. Gives a
 * function that waits until the text has been on show.
 */
export async function watchForText(page, text) {
  const seen = await page.evaluateHandle((wanted) => {
    const found = { isSeen: false };
    new MutationObserver(() => (found.isSeen ||= document.body.innerText.includes(wanted)))
      .observe(document.body, { subtree: true, childList: true, attributeFilter: ['hidden'] });
    return found;
  }, text);
  return () => page.waitForFunction(({ isSeen }) => isSeen, seen, { polling: 20 });
}

/** Serves `folder` under `prefix` on a free loopback port. `url` ends with a slash. */
export async function serveFolder(folder, prefix = '/') {
  const server = createServer(async (request, response) => {
    // Parsing as a URL has already resolved each `..`.
    const path = new URL(request.url, 'http://localhost').pathname.replace(/\/$/, '/index.html');
    const file = join(folder, path.slice(prefix.length));
    const body = path.startsWith(prefix) && (await readFile(file).catch(() => null));
    const type = TYPES[extname(path)] ?? 'application/octet-stream';
    if (body) response.writeHead(200, { 'content-type': type }).end(body);
    else response.writeHead(404).end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  return {
    url: `http://127.0.0.1:${server.address().port}${prefix}`,
    close() {
      server.close();
      server.closeAllConnections();
    },
  };
}

// The game page in real Chromium, with a link that names several servers.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { test } from 'node:test';

import { keyFlags, tokenFor } from '../server/support.js';
import { lastingPort } from '../support/processes.js';
import { gameBrowser, passes, serveGame, shows, status } from './support.js';

const browser = await gameBrowser();

/** One takes a connection and never answers, as a frozen server does. The other refuses it. */
async function deadUrls() {
  const frozen = createServer((socket) => socket.on('error', () => {}).unref()).unref();
  await once(frozen.listen(0, '127.0.0.1'), 'listening');
  return [frozen.address().port, await lastingPort()].map((port) => `ws://127.0.0.1:${port}/`);
}

/** The address of a server that does not answer until `opening` has settled. */
async function delayedUrl(server, opening) {
  const proxy = createServer(async (near) => {
    near.on('error', () => {}).unref();
    await opening;
    near.pipe(connect(server.httpPort, '127.0.0.1').on('error', () => near.destroy())).pipe(near);
  }).unref();
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  return `ws://127.0.0.1:${proxy.address().port}/`;
}

const urlOf = (server) => `ws://127.0.0.1:${server.httpPort}/`;
const linkTo = (host, urls, hash) =>
  `${host.url}?${new URLSearchParams(urls.map((url) => ['server', url]))}#${hash}`;

test('the lobby and a match go through the server that answers and has room', async () => {
  browser.expectNoise(/WebSocket|ERR_CONNECTION/);
  const [full, roomy] = await Promise.all([serveGame('--max-matches', 1), serveGame()]);
  full.bot('other');
  roomy.bot('friday');
  await Promise.all([full, roomy].map((server) => server.event('joined')));
  const dead = await deadUrls();
  await shows(await browser.open(linkTo(full, [...dead, urlOf(roomy)], '')), /friday/);
  const refusal = full.event('refused');
  const urls = [...dead, urlOf(full), await delayedUrl(roomy, refusal)];
  await passes(await browser.open(linkTo(full, urls, 'match=friday')), 30);
  assert.equal((await refusal).reason, 'busy');
});

test("a token's seat is taken back by a link with other addresses", async () => {
  browser.expectNoise(/WebSocket|ERR_CONNECTION/);
  const server = await serveGame(...keyFlags(), '--min-players', 1);
  const [hash, [, refusing]] = [`token=${tokenFor('m', 1, 'ada')}`, await deadUrls()];
  const page = await browser.open(linkTo(server, [refusing, urlOf(server)], hash));
  await passes(page, 10);
  await page.goto(linkTo(server, [urlOf(server)], hash));
  await server.event('rejoined');
  await passes(page, 10);
  assert.equal((await status(page)).seat, 1);
});

// The game page in real Chromium over HTTPS: from the server itself, and through a real nginx.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';

import { certificate, curl } from '../server/http-support.js';
import { Process, folder, lastingPort, until } from '../support/processes.js';
import { assertInStep, gameBrowser, serveGame } from './support.js';

const browser = await gameBrowser();

async function playBesideBot(server, url) {
  const bot = server.bot('m', '--progress');
  const page = await browser.open(`${url}#match=m`, { ignoreHTTPSErrors: true });
  await assertInStep(page, bot);
}

/** Runs the manual's configuration, with only its ports and its folder changed. */
async function startNginx(server, { place }) {
  const port = await lastingPort();
  const site = readFileSync('docs/servers.md', 'utf8').match(/```nginx\n([^]*?)```/)[1]
    .replace('listen 443', `listen 127.0.0.1:${port}`)
    .replace(':7780', `:${server.httpPort}`)
    .replace(/\/etc\/volley(.*);/g, `"${place}$1";`);
  const temporary = ['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi']
    .map((name) => `${name}_temp_path ${name};`).join(' ');
  const prefix = folder({
    'nginx.conf': `daemon off; master_process off; pid pid; error_log stderr notice; events {}
      http { access_log off; ${temporary} ${site} }`,
  });
  const nginx = new Process('nginx', ['-p', prefix, '-c', 'nginx.conf', '-e', 'stderr'],
    { env: { PATH: `${process.env.PATH}:/usr/sbin` } });
  await until(() => nginx.stderr.includes('getrlimit'), 'nginx');
  return `https://127.0.0.1:${port}/volley/`;
}

test('a page plays over the TLS of the server', async () => {
  const server = await serveGame(...certificate().flags);
  await playBesideBot(server, `https://127.0.0.1:${server.httpPort}/`);
});

test("a page plays through the manual's nginx, which shows no operator's route", async () => {
  const pair = certificate();
  const server = await serveGame('--http-bind', '127.0.0.1', '--admin-port', 0);
  const url = await startNginx(server, pair);
  await playBesideBot(server, url);
  const ask = async (path) =>
    (await curl('--cacert', pair.cert, '-b', `jar=${'c'.repeat(7000)}`, url + path)).status;
  assert.deepEqual(await Promise.all(['matches', 'metrics', 'admin/matches'].map(ask)),
    [200, 404, 404]);
});

// People's clients: real Chromium, and volley-play in a real window.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { createServer, connect } from 'node:net';
import { once } from 'node:events';
import { after, test } from 'node:test';

import { launchBrowser, serveFolder } from '../support/browser.js';
import { BUILD, Process, folder, serve, stopAll, until, volley } from '../support/processes.js';

const browser = await launchBrowser(['--use-angle=swiftshader', '--enable-unsafe-swiftshader']);
after(() => stopAll().then(browser.close));

const SMALL = { viewport: { width: 480, height: 420 } };
const [LEFT, FIRE, BOMB] = [1, 16, 64];

const status = (page, tick) => page.evaluate((at) => window.volley?.status(at), tick);
const passes = (page, tick) => until(async () => (await status(page))?.confirmed_tick >= tick);

/** Every input that a seat had, from the server's replay. */
async function inputsOf(server, data, seat) {
  const { replay } = await server.event('ended');
  await server.stop('SIGTERM');
  const log = volley('replay', 'hashes', `${data}/${replay}`);
  await log.output();
  return log.lines.slice(1).map((line) => parseInt(line.inputs[`seat${seat}`], 16));
}

/** A proxy that serves the server under /games/volley/, WebSocket and all. */
async function prefixed(server) {
  const proxy = createServer((near) => {
    const far = connect(server.httpPort, '127.0.0.1').on('error', () => near.destroy());
    near.on('error', () => far.destroy()).on('end', () => far.end());
    near.on('data', (bytes) =>
      far.write(bytes.toString('latin1').replace(/^GET \/games\/volley\//, 'GET /'), 'latin1'));
    far.pipe(near);
  }).unref();
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  return `http://127.0.0.1:${proxy.address().port}/games/volley/`;
}

test('a browser plays a native bot to one hash, through a desync and a reload', async () => {
  const data = folder();
  const server = await serve('--data', data, '--grace', 5);
  const name = '<img src=x onerror=alert(1)>';
  const bot = server.bot(name, '--seat', 0, '--ticks', 900);
  await server.event('joined');
  const page = await browser.open(`${await prefixed(server)}?utm=1`, SMALL);
  await page.getByText(`${name} (1 of 2)`).waitFor();
  await page.goto(`${page.url()}#${new URLSearchParams({ match: name, 'corrupt-at': 120 })}`);

  await passes(page, 30);
  await page.keyboard.down('Space');
  await page.keyboard.down('ArrowLeft');
  await until(async () => (await status(page)).resyncs > 0);
  await page.keyboard.press('x');
  await passes(page, (await status(page)).tick + 30);
  assert.equal((await status(page)).desyncs, 1);
  await server.event('bundle');
  await page.reload();
  await server.event('rejoined');
  await passes(page, 900);
  assert.equal((await status(page, 900)).hash, (await bot.result()).hash);
  await page.getByRole('button', { name: 'Leave' }).click();

  const inputs = await inputsOf(server, data, 1);
  await page.close();
  assert.ok(inputs.includes(LEFT | FIRE));
  assert.equal(inputs.filter((input) => input & BOMB).length, 1);
  browser.assertQuiet();
});

test('the lobby makes a match whose link brings a partner, and a hidden tab plays on', async () => {
  const server = await serve();
  const host = await browser.open(server.url, SMALL);
  await host.getByLabel('A name for the match').fill('é & ?');
  await host.keyboard.press('Enter');
  const guest = await browser.open(await host.locator('#link').inputValue(), SMALL);
  await passes(guest, 30);
  await guest.evaluate(() => {
    Object.defineProperty(document, 'hidden', { value: true });
    window.requestAnimationFrame = () => 0;
    for (let timer = 0; timer < 100; timer++) clearInterval(timer);
  });
  await passes(guest, 300);
  assert.equal((await status(guest, 200)).hash, (await status(host, 200)).hash);
  await Promise.all([host.close(), guest.close()]);
  browser.assertQuiet();
});

test('the folder alone, on a static host, plays offline and plays a replay', async () => {
  const host = await serveFolder(`${BUILD}/clients/web`, '/any/where/');
  const page = await browser.open(`${host.url}#offline=destroids`, SMALL);
  await until(async () => (await status(page))?.tick > 90);
  await page.evaluate((bytes) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([Uint8Array.from(bytes)], 'match.vrp'));
    window.dispatchEvent(new DragEvent('drop', { dataTransfer }));
  }, [...readFileSync('tests/fixtures/desync-1/match.vrp')]);
  await page.locator('#replay-keys').waitFor();
  await until(async () => (await status(page)).tick > 30);
  await page.close();
  host.close();
  browser.assertQuiet();
});

test('volley-play takes real key events, and keeps the best score', async () => {
  const screen = new Process('Xvfb', ['-displayfd', 1, '-screen', 0, '1100x900x24']);
  const home = folder();
  const env = {
    DISPLAY: `:${await until(() => screen.stdout.trim())}`, XDG_DATA_HOME: home,
    SDL_AUDIODRIVER: 'dummy', SDL_VIDEODRIVER: 'x11', ASAN_OPTIONS: 'detect_leaks=0',
  };
  const keys = (...args) =>
    execFileSync('xdotool', args, { env: { ...process.env, ...env }, timeout: 60_000 });
  const data = folder();
  const server = await serve('--data', data);
  const bot = server.bot('m', '--seat', 0, '--progress');
  const play = new Process(`${BUILD}/clients/desktop/volley-play`,
    ['--connect', server.address, '--match', 'm', '--seat', 1], { env });

  keys('search', '--sync', '--onlyvisible', '--name', 'Volley',
    'windowsize', '--sync', '356', '299',
    'windowfocus', '--sync');
  await until(() => (keys('key', 'Return'), server.lines.some((line) => line.seat === 1)));
  await until(() => bot.lines.length > 2);
  keys('keydown', 'a', 'keydown', 'space', 'sleep', '1', 'key', 'x');
  await until(() => bot.lines.at(-1).team_score > 0 && bot.lines.length > 8);
  keys('key', 'p');
  await server.event('paused');
  keys('key', 'Escape');
  await play.output();
  await bot.stop('SIGTERM');
  await screen.stop('SIGTERM');

  const inputs = await inputsOf(server, data, 1);
  assert.ok(inputs.includes(LEFT | FIRE));
  assert.equal(inputs.filter((input) => input & BOMB).length, 1);
  assert.ok(Number(readFileSync(`${home}/volley/best-score`, 'utf8')) > 0);
});

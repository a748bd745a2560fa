// The game page outside a match: the lobby, replays, best scores, and browsers that lack something.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { after, test } from 'node:test';

import { serveFolder, watchForText } from '../support/browser.js';
import {
  BUILD, folder, lastingPort, serve, shortPack, until, volley,
} from '../support/processes.js';
import {
  button, drop, endlessPack, gameBrowser, passes, serveGame, shows, status,
} from './support.js';

const browser = await gameBrowser();
const host = await serveFolder(`${BUILD}/clients/web`, '/any/where/');
after(host.close);

const REPLAY = 'tests/fixtures/aurora-1.vrp';
const NO_SERVER = /Failed to load resource/;

const reaches = (page, tick) => until(async () => (await status(page))?.tick >= tick);

test('the list comes back with its server, also on a static host', async () => {
  browser.expectNoise(NO_SERVER);
  const port = await lastingPort();
  const first = await serve('--http-port', port);
  first.bot('before');
  const page = await browser.open(`${host.url}?server=${first.url}`);
  await shows(page, 'before (1 of 2)');
  await first.stop();
  await shows(page, 'No server answers');

  const second = await serve('--http-port', port, '--pack', 'embers', '--pack', 'aurora');
  await page.getByLabel('The pack for the match').selectOption('embers');
  await button(page, 'Create a match').click();
  await shows(page, 'Waiting for a partner');
  await shows(page, 'embers');
  assert.equal((await second.event('joined')).seat, 0);
});

test('the lobby of a server with a key asks for a link, to play or to watch', async () => {
  const key = `${folder()}/key`;
  await volley('token', '--new-key', '--key-file', key).output();
  const server = await serveGame('--key-file', key, '--pack', shortPack(30));
  const mint = async (seat, player) => (await volley('token', '--key-file', key, '--match', 'é',
    '--seat', seat, '--player', player).output()).trim();
  const page = await browser.open(`${server.url}#match=é`);
  await shows(page, 'The server needs a token');
  await button(page, 'Back to the lobby').click();

  const field = page.getByLabel('A link with a token');
  await field.fill(`${server.url}#match=é`);
  assert.equal(await button(page, 'Create a match').isVisible(), false);
  await field.press('Enter');
  await shows(page, 'not a link with a token');
  const token = await mint(0, 'ada');
  await page.goto(`${server.url}#token=${token.slice(0, 30)}`);
  await shows(page, 'token is cut short');
  await field.fill(` ${server.url}#token=${token} `);
  await field.press('Enter');
  await shows(page, 'Waiting for a partner');
  assert.equal(await page.locator('#link').isVisible(), false);
  const spectator = await browser.open(`${server.url}#token=${await mint('spectator', 'eve')}`);
  await shows(spectator, 'You are watching');
  await spectator.reload();
  await shows(spectator, 'You are watching');
  server.bot('é', '--token', await mint(1, 'bot'));
  await shows(spectator, 'Victory');
  assert.equal((await status(spectator)).seat, -1);
  await shows(page, 'Victory');
  await page.reload();
  await shows(page, 'A rematch needs a new link');
});

test('the form takes no impossible lives, and no name of spaces', async () => {
  const server = await serve();
  const page = await browser.open(server.url);
  const [lives, name] = ['Lives', 'A name for the match'].map((label) => page.getByLabel(label));
  for (const [field, wrong, right, action] of [
    [lives, '0', '2', 'Create a match'],
    [lives, '1.5', '2', 'aurora'],
    [name, '   ', ' friday ', 'Create a match'],
  ]) {
    await field.fill(wrong);
    await button(page, action).click();
    assert.ok(await field.evaluate((input) => input.matches(':invalid:focus')), wrong);
    await field.fill(right);
  }
  await button(page, 'Create a match').click();
  assert.equal((await server.event('joined')).match, 'friday');
});

test('creating never joins a match that is there, and joining never creates one', async () => {
  const server = await serveGame('--pack', 'embers', '--pack', endlessPack());
  const page = await browser.open(server.url);
  async function create(difficulty) {
    await page.getByLabel('A name for the match').fill('m');
    await page.getByLabel('Difficulty').selectOption(difficulty);
    await button(page, 'Create a match').click();
  }
  await create('hard');
  await shows(page, 'Waiting for a partner');
  server.bot('m');
  await passes(page, 1);
  // The browser still has the ticket of a seat in that match.
  await page.goBack();
  await create('easy');
  await shows(page, 'That name is taken');
  await button(page, 'Join that match').click();
  await shows(page, 'endless, hard');
  await page.waitForURL(`${server.url}#match=m&join&pack=endless&difficulty=hard`);

  const noticeShown = await watchForText(page, 'it keeps its own pack and settings');
  await page.goto(`${server.url}#match=m&pack=embers`);
  await noticeShown();
  await page.waitForURL(/pack=endless/);

  await page.goto(`${server.url}#match=other&join&pack=embers`);
  await shows(page, 'There is no such match');
  await button(page, 'Create it').click();
  await server.event('joined', ({ match }) => match === 'other');
  await shows(page, /^embers$/);
});

test('a replay opens twice, and one that is not whole says so', async () => {
  browser.expectNoise(NO_SERVER);
  const page = await browser.open(host.url);
  for (let time = 0; time < 2; time++) {
    await shows(page, 'Watch a replay');
    await page.getByLabel('A replay').setInputFiles(REPLAY);
    await reaches(page, 10);
    assert.equal(await page.locator('#notice').isVisible(), false);
    await button(page, 'Leave').click();
    assert.equal(await page.getByLabel('A replay').inputValue(), '');
  }

  const whole = readFileSync(REPLAY);
  const damaged = Buffer.from(whole);
  damaged[whole.length >> 1] ^= 1;
  await drop(page, 'damaged.vrp', damaged);
  await shows(page, /damaged\.vrp: .*damaged after tick \d+/);
  await reaches(page, 10);
  await drop(page, 'cut.vrp', whole.subarray(0, -100));
  await shows(page, /cut\.vrp: .*cut short/);
  await drop(page, '<i>.txt', Buffer.from('hello'));
  await shows(page, '<i>.txt: this is not a replay');
});

test('each pack has a best score, which a lower one leaves alone', async () => {
  const OLD_BEST = 9_000_000;
  const page = await browser.open(`${host.url}#offline=destroids&lives=99`, {
    // Version 0.1 kept one score, under this key.
    prepare: (context) => context.addInitScript((best) => {
      if (localStorage.length === 0) localStorage.setItem('volley best score', best);
    }, OLD_BEST),
  });
  const best = async () => (await status(page))?.best_score;
  await until(async () => (await best()) > 0);
  await page.keyboard.press('p');
  await shows(page, 'Paused');
  const earned = await best();
  assert.ok(earned < OLD_BEST);

  await page.reload();
  await reaches(page, 1);
  assert.ok((await best()) >= earned);
  for (const [pack, hasOldBest] of [['aurora', true], ['embers', false], ['aurora', true]]) {
    await page.goto(`${host.url}#offline=${pack}`);
    await shows(page, `beside a bot · ${pack}`);
    await reaches(page, 1);
    assert.equal((await best()) === OLD_BEST, hasOldBest, pack);
  }
});

test('a wrong address leads to the lobby, with the reason', async () => {
  browser.expectNoise(NO_SERVER);
  const page = await browser.open(`${host.url}#offline=nonesuch`);
  await shows(page, /no pack.*nonesuch/);
  await page.goto(`${host.url}#offline=aurora&lives=0.5`);
  await shows(page, /Cannot start: .*lives/);
  await page.goto(`${host.url}#match=${'x'.repeat(129)}`);
  await shows(page, /at most 128 bytes/);
  await page.goto(`${host.url}?server=http://[`);
  await shows(page, 'is not an address');
});

test('a page that cannot run says why', async () => {
  browser.expectNoise(NO_SERVER);
  const answer = (file, response) => (context) =>
    context.route(`**/${file}`, (route) => route.fulfill(response));
  const withoutWebGl = (context) =>
    context.addInitScript(() => (HTMLCanvasElement.prototype.getContext = () => null));
  for (const [prepare, reason] of [
    [answer('game.wasm', { status: 404 }), /game\.wasm.*404/],
    [answer('game.wasm', { body: '<!doctype html>' }), /is not a wasm file/],
    [answer('model.js', { status: 404 }), /The game cannot start/],
    [withoutWebGl, /needs WebGL 2/],
  ]) {
    await shows(await browser.open(host.url, { prepare }), reason);
  }
});

test('a page whose storage is blocked plays', async () => {
  const server = await serveGame();
  server.bot('m');
  const page = await browser.open(server.url, {
    prepare: (context) => context.addInitScript(() => {
      const get = () => {
        throw new DOMException('Access is denied.', 'SecurityError');
      };
      for (const name of ['localStorage', 'sessionStorage']) {
        Object.defineProperty(window, name, { get });
      }
    }),
  });
  await page.getByLabel('Your name').fill('ada');
  await button(page, 'Join').click();
  await passes(page, 10);
  await server.event('joined', ({ player }) => player === 'ada');
});

// The game page in a match, in real Chromium against a real server.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { test } from 'node:test';

import { count, keyFlags, tokenFor } from '../server/support.js';
import { shortPack, until } from '../support/processes.js';
import {
  FIRE, LEFT, assertInStep, bomb, button, drop, gameBrowser, holds, leave, passes, playsOn,
  serveGame, shows, status,
} from './support.js';

const browser = await gameBrowser();

/** Waits until only this many tabs have a lease on a ticket. One that goes releases it late. */
const leasesFallTo = (context, wanted) => until(async () => {
  const items = (await context.storageState()).origins.flatMap(({ localStorage }) => localStorage);
  const leases = items.filter(({ name, value }) =>
    name.startsWith('volley ticket') && parseFloat(value) > Date.now());
  return leases.length === wanted;
}, `${wanted} leases`);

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
  const server = await serveGame();
  const name = '<img src=x onerror=alert(1)>';
  const bot = server.bot(name, '--seat', 0, '--progress');
  await server.event('joined');
  const page = await browser.open(`${await prefixed(server)}?utm=1`);
  await page.getByText(`${name} (1 of 2)`).waitFor();
  await page.goto(`${page.url()}#${new URLSearchParams({ match: name, 'corrupt-at': 120 })}`);

  await passes(page, 30);
  await page.keyboard.down('Space');
  await page.keyboard.down('ArrowLeft');
  await until(async () => (await status(page)).resyncs > 0);
  await holds(server, 1, LEFT | FIRE);
  await bomb(server, 1, () => page.keyboard.press('x'));
  assert.equal((await status(page)).desyncs, 1);
  await server.event('bundle');
  await page.reload();
  await server.event('rejoined');
  await passes(page, 1);
  await assertInStep(page, bot);
  await leave(page);
});

test('a link brings a partner and a spectator, and all are offered a rematch', async () => {
  const server = await serveGame();
  const host = await browser.open(server.url, { permissions: ['clipboard-read'] });
  await host.getByLabel('Your name').fill('Zoë <b>');
  await host.getByLabel('Difficulty').selectOption('hard');
  await host.getByLabel('Lives').fill('7');
  await host.getByLabel('A name for the match').fill('é & ?');
  await host.keyboard.press('Enter');
  await shows(host, 'Waiting for a partner');
  await shows(host, 'Arrows, WASD');
  await button(host, 'Copy').click();
  await shows(host, 'Copied');
  const link = await host.evaluate(() => navigator.clipboard.readText());
  assert.equal(await host.getByLabel('Send your partner this link').inputValue(), link);
  await host.locator('#screen').focus();

  const spectator = await browser.open(server.url);
  await shows(spectator, /^Zoë <b> · .*hard, 7 lives$/);
  await button(spectator, 'Watch').click();
  await shows(spectator, 'Waiting for the players');

  // The fire key is still down as the match ends, and must not accept the offer.
  await host.keyboard.down('Space');
  const guest = await browser.open(`${link}&player=Ada`);
  await shows(guest, /Playing with Zoë <b> · .*hard, 7 lives/);
  await guest.keyboard.press('p');
  await shows(host, /Playing with Ada/);
  await shows(spectator, 'Watching Zoë <b> and Ada');
  await shows(spectator, 'The players have paused');
  await button(guest, 'Resume').click();
  await spectator.locator('#dialog').waitFor({ state: 'hidden' });
  await server.ask(`matches/${encodeURIComponent('é & ?')}`, 'DELETE');
  for (const page of [host, guest, spectator]) await shows(page, 'The match has ended');
  assert.deepEqual((await server.event('ended')).settings, { difficulty: 'hard', lives: 7 });
  await host.keyboard.down('Space');
  await host.keyboard.up('Space');
  await button(host, 'Rematch').waitFor();

  await guest.keyboard.press('Enter');
  await shows(guest, 'Waiting for a partner');
  await shows(host, 'Ada is waiting for a rematch');
  await button(spectator, 'Watch the rematch').click();
  await button(host, 'Rematch').click();
  await shows(spectator, /Watching Ada and Zoë <b> · .*hard, 7 lives/);
});

test('a seat outlives its tab, and a second tab is a second player', async () => {
  const server = await serveGame();
  const link = `${server.url}#match=m`;
  const first = await browser.open(link);
  const openTab = async () => {
    const tab = await first.context().newPage();
    await tab.goto(link);
    return tab;
  };
  await shows(first, 'Waiting for a partner');
  const second = await openTab();
  await passes(second, 10);
  assert.equal((await status(second)).seat, 1);

  // A tab that was turned away must leave no ticket for the next to take.
  const third = await openTab();
  await shows(third, 'This match is full');
  await button(third, 'Watch').click();
  await shows(third, 'Watching Player 1 and Player 2');
  await Promise.all([second.waitForEvent('close'), second.close({ runBeforeUnload: true })]);
  await leasesFallTo(first.context(), 1);
  await shows(first, 'Player 2 is away');
  await third.close();

  const again = await openTab();
  await shows(again, 'Playing with Player 1');
  assert.equal((await status(again)).seat, 1);
  assert.equal(count(server, 'joined', ({ seat }) => seat === 1), 1);

  // Both tabs let go before either loads again, and the newer ticket is the other tab's.
  for (const tab of [first, again]) await tab.goto('about:blank');
  await leasesFallTo(first.context(), 0);
  for (const [seat, tab] of [first, again].entries()) {
    await tab.goto(link);
    await passes(tab, 10);
    assert.equal((await status(tab)).seat, seat);
  }
});

test('of two new tabs that find one ticket free, only one takes its seat', async () => {
  const server = await serveGame('--min-players', 1);
  const link = `${server.url}#match=m`;
  const first = await browser.open(link);
  const context = first.context();
  await passes(first, 1);
  await first.goto('about:blank');
  await leasesFallTo(context, 0);

  // The first tab's socket opens late, and the second has not yet seen the first one's lease.
  await first.addInitScript(() => {
    const { set } = Object.getOwnPropertyDescriptor(WebSocket.prototype, 'onopen');
    const released = new Promise((release) => Object.assign(window, { release }));
    Object.defineProperty(WebSocket.prototype, 'onopen', {
      set(handle) { set.call(this, () => released.then(() => this.readyState === 1 && handle())); },
    });
  });
  await first.goto(link);
  await shows(first, 'Connecting');
  const second = await context.newPage();
  await second.addInitScript(() => (window.parseFloat = () => Date.now() - 1));
  await second.goto(link);
  await passes(second, 1);
  await first.evaluate(() => window.release());
  await passes(first, 1);
  assert.deepEqual([(await status(first)).seat, (await status(second)).seat], [1, 0]);
});

test('two tokens in one browser each get their own seat back', async () => {
  const server = await serveGame(...keyFlags());
  const [first, second] =
    [0, 1].map((seat) => `${server.url}?${seat}#token=${tokenFor('m', seat, `player-${seat}`)}`);
  const page = await browser.open(first);
  const partner = await page.context().newPage();
  await partner.goto(second);
  await passes(page, 10);
  await page.goto('about:blank');
  await partner.close({ runBeforeUnload: true });
  await server.event('dropped', ({ seat }) => seat === 1);
  await leasesFallTo(page.context(), 0);

  await page.goto(first);
  await shows(page, 'player-1 is away');
  assert.equal((await status(page)).seat, 0);
});

test('only Leave gives up a seat, and the keyboard reaches it', async () => {
  const server = await serveGame();
  server.bot('m');
  const page = await browser.open(server.url);
  await button(page, 'Join').click();
  await passes(page, 10);

  await drop(page, 'notes.txt', Buffer.from('hello'));
  await shows(page, 'Leave this game first');
  await drop(page, 'match.vrp', readFileSync('tests/fixtures/desync-1/match.vrp'));
  await playsOn(page);
  await page.goBack();
  await button(page, 'Rejoin').click();
  await server.event('rejoined');
  await passes(page, 10);

  await page.keyboard.press('Escape');
  await shows(page, 'You will give up your seat');
  await page.keyboard.press('Space');
  await page.locator('#dialog').waitFor({ state: 'hidden' });
  await playsOn(page);
  assert.equal(count(server, 'left'), 0);

  for (const key of ['Tab', 'Enter', 'Tab', 'Tab', 'Enter']) await page.keyboard.press(key);
  await server.event('left');
  await button(page, 'Join').waitFor();
});

test("a page that stalls does not take that for the server's silence", async () => {
  const server = await serveGame('--min-players', 1);
  const page = await browser.open(`${server.url}#match=m`, {
    // After a stall, this browser runs its timers before it delivers what its socket has received.
    prepare: (context) => context.addInitScript(() => {
      const { set } = Object.getOwnPropertyDescriptor(WebSocket.prototype, 'onmessage');
      const received = [];
      let isHeld = false;
      const deliver = () => isHeld || received.splice(0).forEach((call) => call());
      Object.defineProperty(WebSocket.prototype, 'onmessage', {
        set(handle) {
          window.dials = (window.dials ?? 0) + 1;
          set.call(this, (event) => (received.push(() => handle(event)), deliver()));
        },
      });
      window.stall = (ms) => new Promise((done) => {
        for (const end = performance.now() + ms; performance.now() < end;);
        isHeld = true;
        const before = window.dials;
        setTimeout(() => (isHeld = false, deliver(), done(before)), 30);
      });
    }),
  });
  await passes(page, 10);
  const before = await page.evaluate(() => window.stall(1200));
  await playsOn(page, 90);
  assert.equal(await page.evaluate(() => window.dials), before);
});

test('a result outlasts a reload, and its rematch is the same match', async () => {
  const server = await serveGame('--pack', shortPack(60), '--pack', 'aurora');
  const { packs } = await (await fetch(`${server.url}matches`)).json();
  const pack = packs.find((name) => name.startsWith('volley'));
  server.bot('m', '--pack', pack, '--settings', '{"lives": 7}', '--player', 'Дмитрий');
  const page = await browser.open(server.url, { viewport: { width: 900, height: 640 } });
  await button(page, 'Join').click();
  await shows(page, 'Victory');
  const { team_score: score } = await server.event('ended');
  const result = `The team scored ${score.toLocaleString('en')}.`;
  await shows(page, result);

  // The panel has the last 150 of the frame's 534 units.
  await until(async () => {
    const [screen, dialog] =
      await Promise.all(['#screen', '#dialog'].map((id) => page.locator(id).boundingBox()));
    return dialog.x + dialog.width <= screen.width / 2 + ((534 / 2 - 150) * screen.height) / 448;
  }, 'the dialog to leave the scores in view');

  await page.reload();
  await shows(page, result);
  assert.equal(count(server, 'joined'), 2);
  await button(page, 'Rematch').click();
  await shows(page, `${pack}, 7 lives`);
});

test('those who wait are told for what, and that nobody came', async () => {
  const server = await serveGame('--max-wait', 1);
  const page = await browser.open(`${server.url}#match=m&spectate`);
  await shows(page, 'Nobody has created this match yet');
  await page.goto(`${server.url}#match=m`);
  await shows(page, 'No partner came in time');
  assert.doesNotMatch(await page.locator('#dialog').innerText(), /scored/);
  await button(page, 'Wait again').click();
  await until(() => count(server, 'ended') === 2);
});

test("a name that the view's font lacks is drawn with the browser's", async () => {
  const server = await serveGame();
  const page = await browser.open(`${server.url}#match=m&player=${encodeURIComponent('שרה')}`, {
    prepare: (context) => context.addInitScript(() => {
      const { bufferData, texSubImage2D } = WebGL2RenderingContext.prototype;
      const STRIP_TOP = 192 / 512;
      Object.assign(WebGL2RenderingContext.prototype, {
        texSubImage2D(...values) {
          window.isPainted = values.at(-1).data.some((alpha, at) => at % 4 === 3 && alpha > 0);
          texSubImage2D.apply(this, values);
        },
        bufferData(target, bytes, usage) {
          const floats = new Float32Array(bytes.buffer, bytes.byteOffset, bytes.byteLength / 4);
          const isStrip = (v, at) => at % 20 === 3 && v === STRIP_TOP;
          if (target === this.ARRAY_BUFFER && floats.some(isStrip)) window.isDrawn = true;
          bufferData.call(this, target, bytes, usage);
        },
      });
    }),
  });
  server.bot('m');
  await page.waitForFunction(() => window.isPainted && window.isDrawn);
});

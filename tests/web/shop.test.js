// volley-web in Chromium, on a plain http:// origin, with the four-seat game of tests/net/shop.h:
// commands, couches, saves and large packs, for native rules and for sandboxed ones.
import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { basename } from 'node:path';
import { after, describe, test } from 'node:test';

import { assertInStep, resultOf } from '../sandbox/games.js';
import { serveShop, shopModule } from '../server/support.js';
import { launchBrowser, serveFolder } from '../support/browser.js';
import { BUILD, Process, folder, stopAll, until, volley } from '../support/processes.js';

const SHOP = ['tests/net/shop.c', '-DSHOP_MODULE'];
const MAP_BYTES = 1_200_000;

const site = folder({ 'index.html': '<!doctype html><link rel="icon" href="data:,">' });
symlinkSync(`${BUILD}/clients/web/volley-web`, `${site}/volley-web`);
const [browser, host] = await Promise.all([
  launchBrowser(['--host-resolver-rules=MAP shop.test 127.0.0.1', '--no-proxy-server']),
  serveFolder(site),
  volley('build', '-o', `${site}/sandboxed`, ...SHOP).output(),
  new Process('clients/web/wasm/volley-wasm', ['-o', `${site}/native.wasm`, '-Iinclude', ...SHOP],
    { env: { VOLLEY_WASM_LIBRARY: `${BUILD}/clients/web/volley-web.o` } }).output(),
]);
after(async () => {
  host.close();
  await stopAll();
  await browser.close();
});

const MODULES = { native: shopModule(), sandboxed: `${site}/sandboxed.so` };

/** A server, and a page that has `game` and `connect(options)` for it. */
async function open(context, kind, ...flags) {
  const module = MODULES[kind];
  const server = await serveShop(flags, module);
  const page = await browser.open(host.url.replace('127.0.0.1', 'shop.test'));
  context.after(() => Promise.all([page.context().close(), server.stop()]));
  await page.evaluate(async ([wasm, url]) => {
    const { loadGame } = await import('./volley-web/index.js');
    window.game = await loadGame(wasm);
    window.connect = (options) => window.game.connect({ server: url, ...options });
  }, [`${kind}.wasm`, server.url]);
  assert.equal(await page.evaluate(() => window.isSecureContext), false);
  return { server: Object.assign(server, { module }), page };
}

for (const kind of Object.keys(MODULES)) {
  describe(`${kind} rules`, () => {
    test('a couch of three plays beside a bot, and each command runs once', async (context) => {
      const { server, page } = await open(context, kind);
      const playing = page.evaluate(async () => {
        const [sent, refusals] = [[0, 0, 0, 0], []];
        let mostPending = 0;
        const refuse = (...call) =>
          session.command(...call) || refusals.push(session.status.commandError);
        const session = window.connect({
          match: 'm', intent: 'create', seats: 4, minPlayers: 4, seat: 1,
          player: 'Ada', guests: [{ player: 'Zoë', playerData: { hero: 1 } }, { player: 'Cy' }],
          input(input, { seat, tick }) {
            input.setUint8(31, tick + seat);
            if (sent[seat] > seat) return;
            sent[seat] += session.command(seat ? 'épée' : new Uint8Array(1024), seat);
            mostPending = Math.max(mostPending, session.status.pendingCommands);
            if (seat > 0 || sent[0] === 0) return;
            for (const call of [[new Uint8Array(1025)], ['x', 3]]) refuse(...call);
          },
        });
        const before = session.status;
        window.isDone = () =>
          session.status.confirmedResult.scores.slice(0, 3).join() === '1,2,3'
          && session.status.confirmedTick > 60 && session.status.presence[2] === 'playing';
        refuse('early');
        const status = await session.ended;
        refuse('late');
        return { before, status, refusals, mostPending, seats: window.game.seats };
      });
      await server.event('joined');
      const bot = server.bot('m');
      await until(() => page.evaluate(() => window.isDone()), 'the commands');
      await server.ask('matches/m', 'DELETE');
      const { before, status, refusals, mostPending, seats } = await playing;
      const result = await assertInStep(server, 'm', [bot]);

      const lengths = ({ players, presence, corrections, result: { scores } }) =>
        [players, presence, corrections, scores].map((list) => list.length);
      assert.deepEqual([before.seats, lengths(before)], [0, [2, 2, 2, 2]]);
      assert.deepEqual([seats, status.seats, lengths(status)], [4, 4, [4, 4, 4, 4]]);
      assert.deepEqual([status.seat, status.guestSeats, status.players.slice(0, 3)],
        [1, [0, 2], ['Zoë', 'Ada', 'Cy']]);
      assert.deepEqual([status.confirmedHash, status.result.scores.slice(0, 3)],
        [result.hash, [1, 2, 3]]);
      assert.ok(mostPending >= 3 && status.pendingCommands === 0);
      assert.deepEqual(refusals, [
        'the match is not being played', 'a command has at most 1,024 bytes',
        "that seat is not this session's", 'the match is not being played']);

      const log = volley('replay', 'hashes', '--game', server.module, result.replay);
      await log.output();
      const lastBytes = new Set(log.lines.slice(1).map(({ inputs }) => inputs.seat2.slice(-2)));
      assert.ok(lastBytes.size > 1, "a guest's last byte never changed");
    });

    test('saves go between offline play, a server and a replay', async (context) => {
      const { server, page } = await open(context, kind);
      const offline = await page.evaluate(async () => {
        const asked = new Set();
        const session = window.game.playOffline({
          seats: 3, guests: [{ player: 'Zoë' }], settings: { steps: 25, own_save: true },
          input: (input, { seat }) => asked.add(seat),
        });
        const status = await session.ended;
        return { status, asked: [...asked], save: btoa(String.fromCharCode(...session.save())) };
      });
      assert.deepEqual([offline.asked, offline.status.players, offline.status.result.scores],
        [[0, 1], ['', 'Zoë', ''], [0, 0, 1]]);

      await server.create('m', { save: offline.save, seats: 1, settings: { steps: 40 } });
      const online = await page.evaluate(() =>
        window.connect({ match: 'm', intent: 'join' }).ended);
      assert.deepEqual([online.confirmedTick, online.result.teamScore, online.players],
        [15, 40, ['']]);

      writeFileSync(`${site}/match.vrp`, readFileSync((await resultOf(server, 'm')).replay));
      const { recorded, continued } = await page.evaluate(async () => {
        const replay = window.game.openReplay(await (await fetch('match.vrp')).arrayBuffer());
        replay.seek(10);
        const session = window.game.playOffline({ save: replay.save() });
        return { recorded: replay.status, continued: await session.ended };
      });
      assert.deepEqual([recorded.seats, recorded.continues], [1, offline.status.instance]);
      assert.deepEqual([continued.confirmedTick, continued.result.teamScore], [5, 40]);
    });

    test('a large pack is downloaded once, unless the page ships it', async (context) => {
      const map = createHash('shake128', { outputLength: MAP_BYTES }).digest();
      writeFileSync(`${site}/map`, map);
      const pack = folder({ map, 'notes é.txt': 'abc'.repeat(100_000) });
      const { page } = await open(context, kind, '--pack', pack);
      const play = (how) => page.evaluate(async (way) => {
        const progress = new Set();
        if (way === 'blocked') window.indexedDB.open = () => { throw new DOMException('no'); };
        const status = await window.connect({
          match: `m${(window.plays = (window.plays ?? 0) + 1)}`, seats: 1, settings: { steps: 5 },
          onUpdate: ({ downloadedBytes }) => progress.add(downloadedBytes),
          ...{
            shipped: {
              cacheFiles: false,
              findFile: async ({ name }) => name === 'map' && (await fetch(name)).arrayBuffer(),
            },
            stale: { findFile: ({ size }) => new Uint8Array(size) },
          }[way],
        }).ended;
        return [status.phase, status.downloadedBytes, status.downloadBytes, progress.size > 1];
      }, how);
      const downloads = (bytes) => ['over', bytes, bytes, bytes > 0];
      assert.deepEqual(await play('shipped'), downloads(300_000));
      assert.deepEqual(await play('plain'), downloads(MAP_BYTES + 300_000));
      assert.deepEqual(await play('plain'), downloads(0));
      assert.deepEqual(await play('stale'), downloads(0));
      assert.deepEqual(await play('blocked'), downloads(MAP_BYTES + 300_000));
    });
  });
}

test('a snapshot from a server continues offline, with its pack', async (context) => {
  const packFiles = { 'é.txt': 'épée', 'empty': '', 'a': 'a' };
  const pack = folder(packFiles);
  const { server, page } = await open(context, 'native', '--pack', pack);
  await server.bot('m', '--seats', 1, '--settings', '{"steps":9}').output();
  writeFileSync(`${site}/match.vrp`, readFileSync((await resultOf(server, 'm')).replay));
  const playOn = (options) => page.evaluate(async (given) => {
    const replay = window.game.openReplay(await (await fetch('match.vrp')).arrayBuffer());
    replay.seek(5);
    return window.game.playOffline({ save: replay.save(), ...given }).ended;
  }, options);
  const { confirmedTick, result } = await playOn({ pack: basename(pack), packFiles });
  assert.deepEqual([confirmedTick, result.teamScore], [4, 9]);
  await assert.rejects(playOn({}), /needs the pack/);
});

test('an intent is refused by name, and a wrong option at once', async (context) => {
  const { server, page } = await open(context, 'native');
  server.bot('taken');
  await server.event('joined');
  const refusalOf = (options) =>
    page.evaluate(async (given) => (await window.connect(given).ended).refusal, options);
  assert.equal(await refusalOf({ match: 'taken', intent: 'create' }), 'name_taken');
  assert.equal(await refusalOf({ match: 'absent', intent: 'join' }), 'no_match');
  for (const [options, reason] of [
    [{ intent: 'watch' }, /create or join/],
    [{ seats: 5 }, /at most 4 seats/],
    [{ minPlayers: 1.5 }, /minPlayers/],
    [{ guests: ['Bo'] }, /list of objects/],
    [{ guests: [{}, {}, {}, {}] }, /at most 3 guests/],
    [{ save: 'text' }, /not a buffer/],
  ]) await assert.rejects(refusalOf({ match: 'm', ...options }), reason);

  await assert.rejects(page.evaluate(() => window.connect({ match: 'm' }).save()),
    /only an offline/);
  await assert.rejects(
    page.evaluate(() => window.game.playOffline({ save: new Uint8Array(0) })), /save/);
});

test('offline, a couch with no partner leaves the other seats empty', async (context) => {
  const { page } = await open(context, 'native');
  const { presence } = await page.evaluate(() => window.game.playOffline(
    { seats: 3, guests: [{}], partner: 'none', settings: { steps: 3 } }).ended);
  assert.deepEqual(presence, ['playing', 'playing', 'empty']);
});

test('the cache makes room by deleting what was used longest ago', async () => {
  const page = await browser.open(host.url);
  const kept = await page.evaluate(async () => {
    const { cacheFile, readCachedFile } = await import('./volley-web/file-cache.js');
    // The cache counts a file's `length`, so these take room without filling the disk.
    const large = { length: 100 << 20 };
    let nowMs = 0;
    Date.now = () => ++nowMs;
    await cacheFile('a', large);
    await cacheFile('b', large);
    await readCachedFile('a');
    await cacheFile('c', large);
    return (await Promise.all(['a', 'b', 'c'].map(readCachedFile))).map(Boolean);
  });
  assert.deepEqual(kept, [true, false, true]);
});

// Matches over real sockets: bad links, desyncs, restarts and reloads.
import assert from 'node:assert/strict';
import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { readFileSync, readdirSync, renameSync, writeFileSync } from 'node:fs';
import { after, describe, test } from 'node:test';

import { serveAdmin } from '../server/support.js';
import { mintToken } from '../support/mint-token.js';
import {
  Process, SEEDED, VOLLEY, agree, folder, lastingPort, longPack, reached, serveSeeded, stopAll,
  until, volley,
} from '../support/processes.js';

after(stopAll);

const demo = (...args) => new Process(VOLLEY, ['demo', ...args], { env: { VOLLEY_SEED: '1' } });

/** A server whose match `m` goes on until `finish` ends it. */
const serveLong = (pack, ...args) => serveAdmin([...SEEDED, '--pack', pack, ...args]);

/** Waits until each bot is a second past the server's present tick. */
async function playOn(server, bots) {
  const { tick } = await server.ask('matches/m');
  await Promise.all(bots.map((bot) => reached(bot, tick + 60)));
}

/** Lets the bots play on, ends their match, and requires that they agree. */
async function finish(server, ...bots) {
  await playOn(server, bots);
  await server.ask('matches/m', 'DELETE');
  return agree(...bots);
}

/** A long pack whose bullets are the same whatever the players do. */
function packOfBullets(count) {
  const pack = longPack();
  writeFileSync(`${pack}/main.bs`, `(defn main []
    (repeat ${count} (fire :dir (rand 360) :speed (rand 0.1) :cancellable false)) (wait 36000))`);
  return pack;
}

async function relay(server, ...args) {
  const { port } = await volley('relay', '--port', 0, '--connect', server.address, ...args)
    .event('listening');
  return (match, ...rest) =>
    volley('bot', '--connect', `127.0.0.1:${port}`, '--match', match, '--json', ...rest);
}

/** A server that takes tokens, and a way to start a lone player with one. */
async function keyed() {
  const key = 'ab'.repeat(32);
  return {
    server: await serveSeeded('--key-file', `${folder({ key })}/key`, '--min-players', 1),
    bot: (address, match, ...args) => volley('bot', '--connect', address, '--match', match,
      '--token', mintToken(key, { match, seat: 0, player: 'p', expires: 4e9 }), ...args),
  };
}

/** The numbers that ENet gave the unreliable messages in a datagram, when it queued them. */
function unreliableNumbers(bytes) {
  const [RELIABLE, UNSEQUENCED] = [6, 9];
  const SIZES = { 1: 8, 5: 4, [RELIABLE]: 6, [UNSEQUENCED]: 8, 10: 12, 11: 16 };
  const numbers = [];
  for (let at = bytes[0] & 0x80 ? 4 : 2, type; SIZES[type = bytes[at] & 15];) {
    if (type === UNSEQUENCED) numbers.push(bytes.readUInt16BE(at + 4));
    at += SIZES[type];
    if (type === RELIABLE || type === UNSEQUENCED) at += bytes.readUInt16BE(at - 2);
  }
  return numbers;
}

/** How many datagrams the kernel has dropped, since this process did not read them in time. */
function overflowsOf(socket) {
  const port = socket.address().port.toString(16).toUpperCase().padStart(4, '0');
  const row = readFileSync('/proc/net/udp', 'utf8').split('\n')
    .map((line) => line.trim().split(/\s+/)).find((fields) => fields[1] === `0100007F:${port}`);
  return Number(row.at(-1));
}

/**
 * One client's way to the server, whose delay and source port can be changed. It counts the
 * unreliable messages that it has seen, and those that either end queued and never sent.
 */
async function path(server) {
  const front = createSocket('udp4').unref();
  let back, client;
  const [up, down] = [new Set(), new Set()];
  const gapsIn = (numbers) => Math.max(...numbers) - Math.min(...numbers) + 1 - numbers.size;
  const link = {
    delayMs: 0,
    seen: () => up.size + down.size,
    withheld: () => gapsIn(up) + gapsIn(down),
    overflows: () => overflowsOf(front) + overflowsOf(back),
    changePort() {
      back?.removeAllListeners('message');
      back = createSocket('udp4').unref().bind(0, '127.0.0.1');
      back.on('message', (bytes) => pass(front, bytes, client.port));
    },
  };
  function pass(socket, bytes, port) {
    for (const number of unreliableNumbers(bytes)) (socket === front ? down : up).add(number);
    setTimeout(() => socket.send(bytes, port, '127.0.0.1'), link.delayMs).unref();
  }
  front.on('message', (bytes, from) => {
    client = from;
    pass(back, bytes, server.port);
  });
  link.changePort();
  await once(front.bind(0, '127.0.0.1'), 'listening');
  return Object.assign(link, { address: `127.0.0.1:${front.address().port}` });
}

/** A NAT with one outer port. It passes this many replies, and the rest to the next connection. */
async function muddler(server, passed) {
  const [socket, late] = [createSocket('udp4').unref(), []];
  let first, client;
  socket.on('message', (bytes, { port }) => {
    if (port !== server.port) {
      first ??= port;
      client = port;
      socket.send(bytes, server.port, '127.0.0.1');
    } else if (client === first && passed-- <= 0) {
      late.push(bytes);
    } else {
      const connects = (bytes[bytes[0] & 0x80 ? 4 : 2] & 15) === 3;
      for (const each of [bytes, ...(connects ? late : [])]) socket.send(each, client, '127.0.0.1');
    }
  });
  await once(socket.bind(0, '127.0.0.1'), 'listening');
  return `127.0.0.1:${socket.address().port}`;
}

describe('a match', { concurrency: true }, () => {
  test('in the demo ends on one hash, after one resync', async () => {
    assert.match(await demo('--ticks', 300).output(), /All three agree/);
  });

  test('in the demo is of the pack that is named', async () => {
    await demo('--pack', folder()).fails(1, /The pack has no files/);
    assert.match(await demo('--ticks', 300, '--pack', 'embers').output(), /three agree/);
  });

  test('explains a desync from its bundle, its logs and its replay', async () => {
    const data = folder();
    const logs = folder();
    const server = await serveSeeded('--pack', packOfBullets(30), '--data', data, '--hash-logs');
    const bot = await relay(server, '--delay', 30, '--loss', 5, '--mtu', 1280);
    const name = '../<b>é';
    const [, faulty] = await agree(
      bot(name, '--ticks', 400, '--hash-log', `${logs}/good`),
      bot(name, '--ticks', 400, '--hash-log', `${logs}/bad`, '--corrupt-at', 200));
    assert.deepEqual([faulty.desyncs, faulty.resyncs], [1, 1]);
    const { path: bundle } = await server.event('bundle');
    const replay = `${data}/${(await server.event('ended')).replay}`;
    await server.stop('SIGTERM');

    const report = await volley('desync', bundle, '--json', '--html', `${logs}/page`).result(1);
    assert.deepEqual([report.tick, report.fields[0].name], [200, faulty.corrupted]);
    assert.match(report.fields[0].origin, /^fired at main\.bs:2\b/);
    assert.match(readFileSync(`${logs}/page`, 'utf8'), /\.\.\/&#60;b&#62;é/);
    assert.match(await volley('desync', data).output(1), /1 {2}bullets\./);
    for (const other of [`${logs}/good`, replay, replay.replace('.vrp', '.jsonl')]) {
      const found = await volley('desync', `${logs}/bad`, other, '--json').result(1);
      assert.deepEqual([found.tick, found.fields], [200, [{ name: 'bullets' }]]);
    }
    assert.match(await volley('desync', `${logs}/good`, replay).output(), /agree on all/);
    assert.match(await volley('replay', 'verify', replay).output(), /ticks agree/);
    const state = await volley('replay', 'state', replay, '--tick', 400).result();
    assert.equal(state.hash, faulty.hash);
    assert.ok(readdirSync(data).every((entry) => /^(lock$|volley\.db|match-|desync-)/.test(entry)));
  });

  test('gets a large snapshot through a path that drops large datagrams', async () => {
    const server = await serveLong(packOfBullets(3000));
    const bot = await relay(server, '--mtu', 1280, '--loss', 0);
    const bots = [bot('m', '--progress'), bot('m', '--progress', '--corrupt-at', 100)];
    await until(() => bots[1].lines.at(-1)?.resyncs > 0);
    const [, faulty] = await finish(server, ...bots);
    assert.equal(faulty.resyncs, 1);
  });

  test('keeps its datagrams through steps in the round trip, and a changed port', async () => {
    const server = await serveLong(longPack(), '--deadline', 30);
    const link = await path(server);
    link.delayMs = 15; // ENet never throttles a connection whose round trip began near 0.
    const moved = volley('bot', '--connect', link.address, '--match', 'm', '--progress', '--json');
    const partner = server.bot('m', '--window', 120, '--progress');
    for (const [tick, delayMs] of [[90, 100], [420, 0]]) {
      await reached(moved, tick);
      link.delayMs = delayMs;
    }
    await reached(moved, 480);
    assert.ok(link.seen() > 200);
    assert.ok(link.withheld() === 0 || link.overflows() > 0, `${link.withheld()} were never sent`);
    const { reconnects } = moved.lines.at(-1);
    link.changePort();
    await until(() => moved.lines.at(-1).reconnects > reconnects);
    await finish(server, moved, partner);
  });

  test("does not take an old connection's datagrams for the new one's", async () => {
    const { server, bot } = await keyed();
    await Promise.all([1, 2, 3, 4, 5].map(async (passed) =>
      bot(await muddler(server, passed), `m${passed}`, '--ticks', 30).output()));
  });

  test('gives a seat back after a suspension, and to a restarted client', async () => {
    const server = await serveLong(longPack());
    const ticket = ['--ticket-file', `${folder()}/ticket`, '--progress'];
    const [first, partner] = [server.bot('m', ...ticket), server.bot('m', '--progress')];
    await reached(first, 30);
    await server.bot('m').fails(1, /the match is full/);
    first.child.kill('SIGSTOP');
    await server.event('dropped');
    first.child.kill('SIGCONT');
    await server.event('rejoined');
    await first.stop();
    const watchers = [1, 2].map(() => server.bot('m', '--spectate', '--progress'));
    await reached(watchers[0], 1);
    await watchers[0].stop();
    const [again] = await finish(server, server.bot('m', ...ticket), partner, watchers[1]);
    assert.equal(again.seat, first.lines.at(-1).seat);
  });

  test('is joined by clients that started before the server', async () => {
    const first = await serveSeeded('--port', await lastingPort());
    await first.stop();
    const bots = [1, 2].map(() => first.bot('m', '--ticks', 60));
    await until(() => bots.every((bot) => /No answer yet/.test(bot.stderr)));
    await serveSeeded('--port', first.port);
    await agree(...bots);
  });

  test('takes a saved script, for late joiners and the replay too', async () => {
    const [pack, data] = [longPack(), folder()];
    const server = await serveLong(pack, '--watch', '--data', data);
    const bots = [1, 2].map(() => server.bot('m', '--progress'));
    const script = readFileSync(`${pack}/main.bs`, 'utf8');
    await reached(bots[0], 30);
    writeFileSync(`${pack}/main.bs`, script.replace('fan', 'fann'));
    await until(() => /main\.bs:1:17.*did you mean `fan`/.test(bots[0].lines.at(-1).message));
    writeFileSync(`${pack}/.main.bs.swp`, script.replace('fan 9', 'ring 30'));
    renameSync(`${pack}/.main.bs.swp`, `${pack}/main.bs`);
    await server.event('reloaded');
    bots.push(server.bot('m', '--spectate', '--progress'));
    await playOn(server, bots);
    for (const { resyncs, message } of bots.map(({ lines }) => lines.at(-1))) {
      assert.deepEqual([resyncs, message], [0, undefined]);
    }
    await finish(server, ...bots);
    const replay = `${data}/${(await server.event('ended')).replay}`;
    await server.stop('SIGTERM');
    assert.equal((await volley('replay', 'info', replay, '--json').result()).reloads, 1);
    await volley('replay', 'verify', replay).output();
  });

  for (const pack of ['embers', 'destroids']) {
    test(`of ${pack} is played by two bots`, async () => {
      const server = await serveSeeded('--pack', pack);
      await agree(server.bot('m', '--ticks', 240), server.bot('m', '--ticks', 240, '--seed', 2));
    });
  }

  test('is one of many under volley load', async () => {
    const server = await serveSeeded();
    const load = volley('load', '--connect', server.address, '--matches', 10, '--json',
      '--seconds', 600, '--match-ticks', 200);
    await until(() => server.lines.filter(({ event }) => event === 'ended').length >= 10);
    await load.stop('SIGTERM');
    const figures = await load.result();
    assert.ok(figures.matches_finished >= 10 && figures.desyncs === 0, JSON.stringify(figures));
  });
});

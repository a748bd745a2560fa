// Real servers and bots over UDP: strays, a host with several addresses, a full disk, the relay.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { readFileSync, statSync } from 'node:fs';
import { after, describe, test } from 'node:test';

import {
  Process, VOLLEY, agree, folder, longPack, reached, serveSeeded, stopAll, until, volley, volleyd,
} from '../support/processes.js';
import { LINKS, matchesAtBoss } from './boss.js';

after(stopAll);

async function udpSocket() {
  const socket = createSocket('udp4').unref();
  await once(socket.bind(0, '127.0.0.1'), 'listening');
  return socket;
}

const botAt = (address, match, ...args) =>
  volley('bot', '--connect', address, '--match', match, '--json', ...args);

const relayTo = async (address, ...args) =>
  (await volley('relay', '--port', 0, '--connect', address, '--delay', 0, '--jitter', 0,
    '--loss', 0, ...args).event('listening')).port;

describe('over UDP', { concurrency: true }, () => {
  test('a match plays on while stray datagrams hit the server and a client', async () => {
    const server = await serveSeeded('--pack', longPack());
    const [front, back, stranger] = await Promise.all([1, 2, 3].map(udpSocket));
    let clientPort;
    front.on('message', (bytes, { port }) => {
      clientPort = port;
      back.send(bytes, server.port, '127.0.0.1');
    });
    back.on('message', (bytes) => front.send(bytes, clientPort, '127.0.0.1'));
    const bots = [botAt(`127.0.0.1:${front.address().port}`, 'm', '--progress'),
      server.bot('m', '--progress')];
    await reached(bots[0], 1);

    // Each burst waits for the one before to be counted, so that none overflows a socket's buffer.
    const strays = [...Array(20).fill(0), 1, 40, 1400, 9000].map((outputLength) =>
      createHash('shake128', { outputLength }).update('stray').digest());
    for (let burst = 1; burst <= 12; burst++) {
      for (const bytes of strays) {
        for (const port of [server.port, clientPort]) stranger.send(bytes, port, '127.0.0.1');
      }
      await until(async () =>
        await server.metric('dropped_datagrams_total') >= burst * strays.length);
    }
    const tick = bots[0].lines.at(-1).confirmed_tick + 60;
    await Promise.all(bots.map((bot) => reached(bot, tick)));
    const [flooded, partner] = bots.map(({ lines }) => lines.at(-1));
    assert.ok(flooded.stray_datagrams >= strays.length);
    assert.deepEqual([flooded.desyncs, partner.desyncs], [0, 0]);
  });

  test('a server on every address answers from the one that was dialled', async () => {
    const server = await serveSeeded('--bind', '0.0.0.0');
    const relayPort = await relayTo(`127.0.0.4:${server.port}`, '--bind', '0.0.0.0');
    await agree(botAt(`127.0.0.2:${server.port}`, 'm', '--ticks', 60),
      botAt(`127.0.0.3:${relayPort}`, 'm', '--ticks', 60));
    for (const bind of ['0.0.0.0', '127.0.0.2']) {
      await volleyd(['--bind', bind, '--port', server.port]).fails(1, /already in use/);
    }
  });

  test('a server that is dialled at more addresses than it keeps serves them all', async () => {
    const server = await serveSeeded('--bind', '0.0.0.0', '--min-players', 1);
    const stranger = await udpSocket();
    const connect = Buffer.concat([Buffer.from([0x8F, 0xFF, 0, 0, 0x82]), Buffer.alloc(47)]);
    for (let host = 1; host <= 40; host++) stranger.send(connect, server.port, `127.0.1.${host}`);
    await botAt(`127.0.2.1:${server.port}`, 'm', '--ticks', 30).output();
  });

  test("a client's hash log is whole after its disk has been full", async () => {
    const server = await serveSeeded('--pack', longPack(), '--min-players', 1);
    const log = `${folder()}/log`;
    const limit = 10_000;
    const bot = new Process('sh', ['-c', `trap '' XFSZ; exec prlimit --fsize=${limit}: "$@"`, 'sh',
      VOLLEY, 'bot', '--connect', server.address, '--match', 'm', '--progress', '--hash-log', log]);
    await reached(bot, 120);
    assert.equal(statSync(log).size, limit);
    execFileSync('prlimit', ['--pid', String(bot.child.pid), '--fsize=unlimited:']);
    await until(() => statSync(log).size > limit);
    await bot.stop('SIGTERM');
    const ticks = readFileSync(log, 'utf8').trim().split('\n').slice(1)
      .map((line) => JSON.parse(line).tick);
    assert.ok(ticks.at(-1) >= 120);
    assert.deepEqual(ticks, ticks.map((_, index) => ticks[0] + index));
  });

  // The benchmark says how soon. Before transfers had congestion control, some never got in.
  test('a player gets in at the boss, and plays on, over narrow and lossy links', async () => {
    const links = Object.values(LINKS).slice(2);
    const join = await matchesAtBoss(links.length);
    await Promise.all(links.map(async (link, match) => {
      const bot = await join(match, link);
      // A line comes each 30 ticks, so these are two seconds of play with no snapshot between.
      const { lines } = bot;
      await until(() => lines.length > 4 && lines.at(-1).resyncs === lines.at(-5).resyncs);
      assert.equal(bot.lines.at(-1).desyncs, 0);
    }));
  });

  for (const [narrow, wide] of [['up', 'down'], ['down', 'up']]) {
    test(`the relay's bottleneck ${narrow} passes what its queue holds`, async () => {
      const sockets = { up: await udpSocket(), down: await udpSocket() };
      const heard = { up: [], down: [] };
      const ports = {};
      const relay = volley('relay', '--port', 0, '--connect',
        `127.0.0.1:${sockets.up.address().port}`, '--delay', 0, '--jitter', 0, '--loss', 0,
        `--rate-${narrow}`, 8, '--queue', 3500);
      ports.up = (await relay.event('listening')).port;
      for (const way of ['up', 'down']) {
        sockets[way].on('message', (bytes, { port }) => {
          if (way === 'up') ports.down = port;
          heard[way].push(bytes.length);
        });
      }
      const send = (way, size) => new Promise((done) => sockets[way === 'up' ? 'down' : 'up']
        .send(Buffer.alloc(size), ports[way], '127.0.0.1', done));
      await send('up', 0);
      await until(() => ports.down);

      // With its headers each of these takes a second, and the last is small enough to fit after.
      relay.child.kill('SIGSTOP');
      for (const way of [narrow, wide]) {
        for (const size of [...Array(10).fill(972), 1]) await send(way, size);
      }
      const start = performance.now();
      relay.child.kill('SIGCONT');
      await until(() => heard.up.includes(1) && heard.down.includes(1));
      assert.ok(performance.now() - start >= 3000);
      const large = (way) => heard[way].filter((size) => size > 1).length;
      assert.deepEqual([large(narrow), large(wide)], [3, 10]);
    });
  }
});

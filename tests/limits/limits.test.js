// Limits that a user can pass with a file or an option, each under a cap on memory and time.
import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { truncateSync } from 'node:fs';
import { connect } from 'node:net';
import { after, test } from 'node:test';

import {
  FREE_PORTS, Process, SEEDED, VOLLEY, VOLLEYD, folder, listening, longPack, reached,
  stopAll, until,
} from '../support/processes.js';

after(stopAll);

const capped = (...command) => new Process('prlimit', [`--as=${1 << 30}`, '--cpu=10', ...command]);
const serve = (...args) => listening(capped(VOLLEYD, ...FREE_PORTS, ...SEEDED, ...args));
const many = (count, make) => Array.from({ length: count }, (_, i) => make(i));
const words = (count, make) => many(count, make).join(' ');
const table = (count, make) => Object.fromEntries(many(count, make));
const main = (body) => ({ 'main.bs': `(defn main [] ${body})` });
const pack = (settings, files) => folder({
  'game.json': JSON.stringify({ playlist: [{ run: 'main' }], ...settings }), ...main(''), ...files,
});

async function refused(process, pattern) {
  assert.ok([1, 2].includes(await process.status), `${pattern} was not refused`);
  assert.match(process.stderr + process.stdout, pattern);
}

test('scripts', async () => {
  const imports = (count, make) => table(count, (i) => [`${i}.bs`, make(i)]);
  const rows = [
    [/nested 32 deep/, {
      ...imports(34, (i) => (i < 33 ? `(import "${i + 1}.bs")` : '')), 'main.bs': '(import "0.bs")',
    }],
    [/limit is 256/,
      { ...imports(257, () => ''), 'main.bs': words(257, (i) => `(import "${i}.bs")`) }],
    [/too many parameters/, { 'main.bs': `(defn main [${words(256, (i) => `_p${i}`)}])` }],
    [/at most 255/, { 'main.bs': `(defstruct s [${words(256, (i) => `f${i}`)}])` }],
    [/at most 255/, { 'main.bs': `(defenum e [${words(256, (i) => `m${i}`)}])` }],
    [/nest more than 256/,
      main('(let [a [] b []] (repeat 300 (set! a [a]) (set! b [b])) (= a b))')],
    [/65535/, main('(fire :delay 65536)')],
    [/16777216/, main('(fire :life 16777217)')],
    [/1000000 instructions/, main('(forever (x))')],
    [/too many actors/, main('(forever (ring 20000 :speed 0) (wait 1))')],
    [/heap is full/, main('(let [a []] (forever (set! a [a (range 60000)]) (wait 1)))')],
  ];
  for (const [pattern, files] of rows) {
    await refused(capped(VOLLEY, 'run', `${folder(files)}/main.bs`, '--ticks', 30), pattern);
  }
});

test('packs', async () => {
  const importing = (files) => pack({}, {
    ...files,
    'main.bs': `${Object.keys(files).map((name) => `(import "${name}")`).join('')} (defn main [])`,
  });
  const rows = [
    [/at most 256 files/, importing(table(255, (i) => [`${i}.bs`, '']))],
    [/1048576 bytes/, importing({ 'large.bs': ' '.repeat(1 << 20) })],
    [/at most 128 bytes/, importing({ [`${'n'.repeat(126)}.bs`]: '' })],
    [/"kinds" has more than 128/, pack({ kinds: table(129, (i) => [`k${i}`, {}]) })],
    [/"playlist" has more than 128/, pack({ playlist: many(129, () => ({ run: 'main' })) })],
    [/"inputs" has more than 16/, pack({ inputs: table(17, (i) => [`i${i}`, 1]) })],
    [/aim_delay_ticks.*60/, pack({ aim_delay_ticks: 61 })],
  ];
  for (const [pattern, path] of rows) await refused(capped(VOLLEY, 'check', path), pattern);
});

test('scripts in a pack', async () => {
  const server = (body) => serve('--pack', pack({}, main(`${body} (wait 99)`)), '--min-players', 1);
  const rows = [
    [/too many actors/, '(ring 20000)'],
    [/too many lasers/, '(repeat 257 (laser))'],
    [/too many tasks; the limit is 8192/, '(forever (repeat 1000 (fork (wait 99))) (wait 1))'],
    [/limit is 131072 cells/, '(let [a []] (forever (set! a [a (range 9000)]) (wait 1)))'],
    [/100000 instructions/, '(forever (x))'],
  ];
  await Promise.all(rows.map(async ([pattern, body]) => {
    const started = await server(body);
    started.bot('m');
    await started.event('game_warning', (line) => pattern.test(line.message));
  }));
});

test('files and options', async () => {
  const files = folder({ config: `{${' '.repeat(64 << 10)}}`, large: '' });
  truncateSync(`${files}/large`, 2 ** 30 + 1);
  const { address } = await serve();
  const bot = (...args) => [VOLLEY, 'bot', '--connect', address, '--match', 'm', ...args];
  const server = (...args) => [VOLLEYD, ...FREE_PORTS, ...args];
  const rows = [
    [/limit of 1073741824/, [VOLLEY, 'replay', 'info', `${files}/large`]],
    [/limit of 1073741824/, [VOLLEY, 'desync', `${files}/large`, `${files}/large`]],
    [/limit of 65536/, server('--config', `${files}/config`)],
    [/--deadline.* 30/, server('--deadline', 31)],
    [/--max-matches.* 1900/, server('--max-matches', 1901)],
    [/--max-spectators.* 1024/, server('--max-spectators', 1025)],
    [/at most 128 bytes/, bot('--match', 'm'.repeat(129))],
    [/at most 128 bytes/, bot('--player', 'p'.repeat(129))],
    [/token must be at most 4096/, bot('--token', 't'.repeat(4097))],
    [/cannot go with --seat/, bot('--spectate', '--seat', 1)],
    [/makes no token/, [VOLLEY, 'token', '--new-key', '--key-file', `${files}/k`, '--match', 'm']],
    [/120/, bot('--window', 121)],
    [/15/, bot('--delay', 16)],
  ];
  for (const [pattern, command] of rows) await refused(capped(...command), pattern);
});

test('a client says that it cannot write its hash log, and plays on', async () => {
  const server = await serve('--min-players', 1);
  const { message } = await server.bot('m', '--hash-log', '/dev/full', '--ticks', 10).result();
  assert.match(message, /hash log may lack ticks: No space left/);
});

test("spectators leave the players' connections free", async () => {
  const server = await serve('--max-matches', 1900, '--pack', pack({}, main('(wait 99999)')));
  server.bot('m');
  many(4095 - 256 - 2 * 1900, () => server.bot('m', '--spectate'));
  await until(async () => await server.metric('spectators') === 39);
  await server.bot('m', '--spectate').fails(1, /another spectator/);
  await server.bot('m', '--ticks', 30).output();
  await stopAll();
});

test('a server', async () => {
  const server = await serve('--max-matches', 1, '--max-spectators', 1, '--min-players', 1,
    '--pack', longPack());
  const player = server.bot('m', '--progress');
  await reached(player, 1);
  await reached(server.bot('m', '--spectate', '--progress'), 1);
  await server.bot('m', '--spectate').fails(1, /another spectator/);
  await server.bot('another').fails(1, /no room for another match/);

  async function openWebSocket() {
    const socket = connect(server.httpPort, '127.0.0.1').on('error', () => {});
    const closed = new Promise((resolve) => socket.on('close', resolve));
    socket.write('GET /ws HTTP/1.1\r\nHost: h\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n' +
      `Sec-WebSocket-Key: ${randomBytes(16).toString('base64')}\r\nSec-WebSocket-Version: 13\r\n` +
      'Sec-WebSocket-Protocol: volley\r\n\r\n');
    const reply = await Promise.race([once(socket, 'data').catch(() => ''), closed]);
    return { socket, closed, accepted: /^HTTP\/1.1 101/.test(reply) };
  }
  const [waiter, talker] = [await openWebSocket(), await openWebSocket()];
  talker.socket.write(Buffer.from([0x82, 0xFE, 1102 >> 8, 1102 & 255]));
  talker.socket.write(Buffer.alloc(4 + 1102));
  await talker.closed;
  assert.ok(!waiter.socket.destroyed, 'an oversized message ends it before the time to join does');

  const idlers = [];
  for (let i = 0; i < 260; i++) idlers.push(await openWebSocket());
  assert.ok(idlers.every((idler) => idler.accepted));
  assert.ok(await server.metric('websockets') <= 256);
  await Promise.all([waiter, ...idlers].map(({ closed }) => closed));
  const tick = player.lines.at(-1).confirmed_tick;
  await until(() => player.lines.at(-1).confirmed_tick > tick);
  assert.equal(player.lines.at(-1).reconnects, 0);
});

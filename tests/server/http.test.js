// The HTTP ports as ordinary clients use them, and as slow, careless or too many clients do.
import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { after, describe, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';

import {
  FREE_PORTS, Process, VOLLEYD, folder, listening, reached, serve, stopAll, until, volleyd,
} from '../support/processes.js';
import { WEBSOCKET_REQUEST, curl, dial, frame, hello } from './http-support.js';
import { ADMIN_SECRET, adminFlags, gameModule, serveTally, withAdmin } from './support.js';

after(stopAll);

const BEARER = `Authorization: Bearer ${ADMIN_SECRET}`;
const HEALTH = 'GET /healthz HTTP/1.1\r\nHost: h\r\n\r\n';
const BIG_FILE = randomBytes(8 << 20);
const statuses = (text) => [...text.matchAll(/HTTP\/1\.1 (\d+)/g)].map((found) => +found[1]);

const shared = await serveTally(['--busy-percent', 100,
  '--web-root', folder({ 'index.html': 'hello', 'empty.js': '', 'big.bin': BIG_FILE })]);
const BODY_MAX = 24 << 20;
const tooLarge = `@${folder({ body: ' '.repeat(BODY_MAX + 1) })}/body`;
const sendTooMuch = (...args) =>
  curl(`${shared.url}admin/matches`, '--data-binary', tooLarge, '-H', BEARER, ...args);
const create = (name, ...args) =>
  curl(`${shared.url}admin/matches`, '-d', JSON.stringify({ name }), ...args);

/** A server that may open this many files, and can raise that to `hard`. */
const startWithFiles = (soft, hard, ...args) => new Process('prlimit', [`--nofile=${soft}:${hard}`,
  VOLLEYD, ...FREE_PORTS, ...adminFlags(), '--game', gameModule(), ...args]);

describe('the HTTP port', { concurrency: true }, () => {
  test('declines HTTP/2, with a body or none, and keeps the connection', async () => {
    assert.equal((await create('h2c', '-H', BEARER, '--http2')).status, 201);
    const offer = 'Connection: Upgrade, HTTP2-Settings\r\nUpgrade: h2c\r\nHTTP2-Settings: AAE\r\n';
    const caller = dial(shared.httpPort, `GET /healthz HTTP/1.1\r\nHost: h\r\n${offer}\r\n`);
    await caller.hears(/ok\n/);
    caller.socket.write(HEALTH);
    await caller.hears(/ok\n[^]*ok\n/);
  });

  test('takes a chunked body, and 7 kB of cookies', async () => {
    const chunked = await create('chunked', '-H', BEARER, '-H', 'Transfer-Encoding: chunked');
    assert.deepEqual([chunked.status, JSON.parse(chunked.body).name], [201, 'chunked']);
    const headers = { cookie: `jar=${'c'.repeat(7000)}` };
    assert.equal(await (await fetch(shared.url, { headers })).text(), 'hello');
  });

  test('answers HEAD as GET, with no body', async () => {
    assert.equal((await curl('-I', `${shared.url}healthz`)).status, 200);
    const heard = await dial(shared.httpPort, 'HEAD /big.bin HTTP/1.0\r\n\r\n').ends();
    assert.match(heard, new RegExp(`content-length: ${BIG_FILE.length}\r\n[^]*\r\n\r\n$`));
  });

  test('asks for a body that is held back, unless it is too large', async () => {
    const expect = ['-H', BEARER, '-H', 'Expect: 100-continue', '--expect100-timeout', 80];
    assert.deepEqual(statuses(`${(await create('expected', ...expect)).heads}`), [100, 201]);
    assert.deepEqual(statuses(`${(await sendTooMuch(...expect)).heads}`), [413]);
  });

  test('takes `bearer` in any case, and the secret only in its own', async () => {
    const ask = (authorization) =>
      fetch(`${shared.url}admin/matches`, { headers: { authorization } });
    assert.equal((await ask(`bearer ${ADMIN_SECRET}`)).status, 200);
    assert.equal((await ask(`BEARER  ${ADMIN_SECRET}`)).status, 200);
    for (const wrong of [`Bearer ${ADMIN_SECRET.toUpperCase()}`, `Bearer ${ADMIN_SECRET}x`,
      `Basic ${ADMIN_SECRET}`, 'Bearer', `Bearer ${'x'.repeat(999)}`]) {
      const { status, headers } = await ask(wrong);
      assert.deepEqual([status, headers.get('www-authenticate')], [401, 'Bearer'], wrong);
    }
  });

  test('takes a body at the limit, and refuses a larger one in JSON', async () => {
    const padded = (name, size) => JSON.stringify({ name }).padEnd(size);
    assert.equal((await shared.admin('matches', 'POST', padded('padded', BODY_MAX))).status, 201);
    for (const size of [BODY_MAX + 1, 2 * BODY_MAX]) {
      const response = await shared.admin('matches', 'POST', padded('large', size));
      assert.equal(response.status, 413);
      assert.match((await response.json()).error, /with a save than 24 MiB/);
    }
    const chunked = await sendTooMuch('-H', 'Transfer-Encoding: chunked');
    assert.deepEqual([chunked.status, Object.keys(JSON.parse(chunked.body))], [413, ['error']]);
  });

  test('lets pages of other hosts read the lobby, and not the admin API', async () => {
    const origin = (response) => response.headers.get('access-control-allow-origin');
    assert.equal(origin(await fetch(`${shared.url}matches`)), '*');
    assert.equal(origin(await shared.admin('matches')), null);
  });

  test('reaches a match of any name', async () => {
    for (const name of ['.', '..', 'a//b', '/', '../../metrics', 'a+b &c;?#%é']) {
      await shared.create(name);
      const encoded = encodeURIComponent(name);
      const { body } =
        await curl('--path-as-is', '-H', BEARER, `${shared.url}admin/matches/${encoded}`);
      assert.equal(JSON.parse(body).name, name);
      assert.equal((await shared.ask(`matches/?name=${encoded}`, 'DELETE')).name, name);
      await shared.event('ended', (line) => line.match === name);
    }
  });

  test('reads a plus as itself in a path, and as a space in a query', async () => {
    await Promise.all(['x+y', 'x y', 'x;y'].map((name) => shared.create(name)));
    assert.equal((await shared.ask('matches/x+y', 'DELETE')).name, 'x+y');
    assert.equal((await shared.ask('matches/?name=x+y')).name, 'x y');
    assert.equal((await shared.ask('matches/?name=x;y')).name, 'x;y');
  });

  test('wants the secret however an admin route is spelled', async () => {
    for (const path of ['//admin/matches', '/%61dmin%2fmatches', 'http://h/admin/matches']) {
      const heard = await dial(shared.httpPort, `GET ${path} HTTP/1.0\r\n\r\n`).ends();
      assert.deepEqual(statuses(heard), [401], path);
    }
  });

  test('says which methods a route takes', async () => {
    const allowed = async (path) => (await shared.admin(path, 'PUT')).headers.get('allow');
    assert.equal(await allowed('matches'), 'GET, HEAD, POST');
    assert.equal(await allowed('../index.html'), 'GET, HEAD');
  });

  test('answers requests in order, sent all at once or a byte at a time', async () => {
    const requests = `GET /admin/results HTTP/1.1\r\nHost: h\r\n${BEARER}\r\n\r\n` +
      'GET /none HTTP/1.1\r\nHost: h\r\n\r\nGET /empty.js HTTP/1.1\r\nHost: h\r\n\r\n' +
      `POST /admin/tokens HTTP/1.1\r\nHost: h\r\n${BEARER}\r\nTransfer-Encoding: chunked\r\n\r\n` +
      '1\r\n[\r\n1\r\n]\r\n0\r\n\r\nGET / HTTP/1.1\r\nHost: h\r\nConnection: close\r\n\r\n';
    const slow = dial(shared.httpPort);
    for (const byte of requests) await sleep(1, slow.socket.write(byte));
    for (const caller of [slow, dial(shared.httpPort, requests)]) {
      assert.deepEqual(statuses(await caller.ends()), [200, 404, 200, 400, 200]);
      assert.match(caller.heard, /must be a JSON object[^]*hello$/);
    }
  });

  test('sends a large file whole, while another client has stopped reading it', async () => {
    const { socket } = dial(shared.httpPort, 'GET /big.bin HTTP/1.1\r\nHost: h\r\n\r\n');
    socket.pause();
    const response = await fetch(`${shared.url}big.bin`);
    assert.ok(BIG_FILE.equals(Buffer.from(await response.arrayBuffer())));
    socket.destroy();
  });

  test('refuses in JSON what it cannot read, and reads no further', async () => {
    for (const [status, request] of [
      [400, 'hello\r\n\r\n'],
      [400, 'GET /%zz HTTP/1.1\r\nHost: h\r\n\r\n'],
      [400, 'GET /a%00 HTTP/1.1\r\nHost: h\r\n\r\n'],
      [400, 'POST / HTTP/1.1\r\nHost: h\r\nContent-Length: 1\r\nContent-Length: 2\r\n\r\n'],
      [400, 'POST / HTTP/1.1\r\nHost: h\r\nContent-Length: 5\r\n' +
        'Transfer-Encoding: chunked\r\n\r\n0\r\n\r\n'],
      [400, WEBSOCKET_REQUEST.replace(', volley', '')],
      [400, WEBSOCKET_REQUEST.replace('13', '8')],
      [414, `GET /${'a'.repeat(511)} HTTP/1.1\r\nHost: h\r\n\r\n`],
      [414, `GET /?${'a'.repeat(8191)} HTTP/1.1\r\nHost: h\r\n\r\n`],
      [431, `GET / HTTP/1.1\r\nHost: h\r\nCookie: ${'c'.repeat(64 << 10)}\r\n\r\n`],
    ]) {
      const heard = await dial(shared.httpPort, request + HEALTH).ends();
      assert.deepEqual(statuses(heard), [status], request.slice(0, 80));
      assert.ok(JSON.parse(heard.split('\r\n\r\n')[1]).error);
    }
  });

  test('closes a connection that says nothing, or whose request never ends', async () => {
    const callers = [dial(shared.httpPort), dial(shared.httpPort, 'GET / HTTP/1.1\r\nCookie: ')];
    const trickle = setInterval(() => callers[1].socket.write('c'), 200).unref();
    assert.deepEqual(await Promise.all(callers.map((caller) => caller.ends())), ['', '']);
    clearInterval(trickle);
  });

  test('joins the fragments of a WebSocket, and answers its ping and its close', async () => {
    const message = hello('fragments', { spectate: false });
    const caller = dial(shared.httpPort, Buffer.concat([Buffer.from(WEBSOCKET_REQUEST),
      frame(message.slice(0, 9), 0x02), frame(Buffer.from('ping'), 0x89),
      frame(message.slice(9), 0x80)]));
    await shared.event('joined', ({ match }) => match === 'fragments');
    caller.socket.write(frame([0x03, 0xE8], 0x88));
    const heard = await caller.ends();
    assert.ok(heard.includes('\x8A\x04ping') && heard.endsWith('\x88\x02\x03\xE8'));
    await shared.event('dropped', ({ match }) => match === 'fragments');
  });

  test('raises its limit on open files, and does not start with too few', async () => {
    const server = await listening(startWithFiles(128, 2000));
    assert.match(readFileSync(`/proc/${server.child.pid}/limits`, 'utf8'), /open files +2000 /);
    await startWithFiles(100, 100).fails(1, /needs 128 open files/);
  });

  test('has room for players, probes and journals, however many others come', async () => {
    const server = withAdmin(await listening(
      startWithFiles(128, 128, '--data', folder(), '--min-players', 1, '--busy-percent', 100)));
    const bot = server.bot('m', '--game', gameModule(), '--progress');
    await reached(bot, 1);
    const callers = [];
    const UNPAUSE = frame([1, 11, 0]);
    const beat = setInterval(() => callers.forEach(({ socket }) => socket.write(UNPAUSE)), 500);
    after(() => clearInterval(beat));
    async function join(spectate) {
      const caller = dial(server.httpPort,
        Buffer.concat([Buffer.from(WEBSOCKET_REQUEST), frame(hello('m', { spectate }))]));
      callers.push(caller);
      await caller.hears(/\r\n\r\n./s);
      if (caller.heard.includes('another spectator')) await caller.ends();
    }
    for (let i = 0; i < 30; i++) await join(true);
    assert.deepEqual([await server.metric('websockets_limit'), await server.metric('spectators')],
      [48, 24]);
    await join(false);
    await server.event('joined', ({ seat }) => seat === 1);
    await reached(server.bot('m', '--game', gameModule(), '--spectate', '--progress'), 1);

    const crowd = Array.from({ length: 150 }, () => dial(server.httpPort, WEBSOCKET_REQUEST));
    await Promise.all(crowd.map((caller) => caller.hears(/^HTTP/)));
    assert.ok(await server.metric('websockets') <= 48);
    assert.equal(await server.metric('spectators'), 25);
    const idlers = Array.from({ length: 20 }, () => dial(server.httpPort));
    assert.equal((await curl(`${server.url}healthz`)).status, 200);
    await until(() => idlers.some((idler) => idler.isClosed));
    await server.ask('matches/m', 'DELETE');
    await bot.result();
    assert.equal((await server.ask('results')).length, 1);
    assert.equal(await server.metric('disk_errors_total'), 0);
  });

  test('and the admin port each have their own address and routes', async () => {
    const server = await serveTally(
      ['--http-bind', '127.0.0.2', '--admin-bind', '127.0.0.3', '--admin-port', 0]);
    const line = await server.event('listening');
    assert.deepEqual([line.bind, line.http_bind, line.admin_bind],
      ['127.0.0.1', '127.0.0.2', '127.0.0.3']);
    const ask = (base) => Promise.all(['healthz', 'openapi.json', 'matches', 'metrics',
      'admin/matches'].map(async (path) => (await curl('-H', BEARER, `${base}/${path}`)).status));
    const admin = `http://127.0.0.3:${line.admin_port}`;
    assert.deepEqual(await ask(`http://127.0.0.2:${line.http_port}`), [200, 200, 200, 404, 404]);
    assert.deepEqual(await ask(admin), [200, 200, 404, 200, 200]);
    const upgrade = WEBSOCKET_REQUEST.trim().split('\r\n').slice(1).flatMap((row) => ['-H', row]);
    assert.equal((await curl(...upgrade, admin)).status, 404);

    const beside = await serve('--http-bind', '127.0.0.2', '--admin-port', 0);
    assert.equal((await beside.event('listening')).admin_bind, '127.0.0.2');
    await volleyd(['--admin-port', shared.httpPort]).fails(1, /--admin-port: .* in use/);
    await volleyd(['--admin-bind', '127.0.0.1']).fails(2, /--admin-bind needs --admin-port/);
  });

  test('is found by a health check that has only the variables of the server', async () => {
    const env = { VOLLEY_HEALTH_FILE: `${folder()}/health-address` };
    const server = await listening(volleyd(['--http-bind', '127.0.0.2'], env));
    const check = () => new Process(VOLLEYD, ['--health-check'], { env });
    await check().output();
    server.child.kill('SIGSTOP');
    await check().fails(1, new RegExp(`no healthy server answers at 127.0.0.2:${server.httpPort}`));
  });
});

test('a server with connections in every state stops cleanly', async () => {
  dial(shared.httpPort, 'GET /big.bin HTTP/1.1\r\nHost: h\r\n\r\n').socket.pause();
  dial(shared.httpPort, 'GET / HT');
  await dial(shared.httpPort, WEBSOCKET_REQUEST).hears(/101/);
  await dial(shared.httpPort, HEALTH).hears(/ok/);
  assert.equal(await shared.stop('SIGTERM'), 0, shared.stderr);
});

// What proxies, load balancers and caches rely on: one reading of each request, and the headers.
import assert from 'node:assert/strict';
import { copyFileSync, readFileSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { after, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';

import { Process, folder, stopAll, until } from '../support/processes.js';
import { WEBSOCKET_REQUEST, certificate, curl, dial, frame, hello } from './http-support.js';
import { ADMIN_SECRET, serveTally } from './support.js';

after(stopAll);

const PAGES = { 'game.wasm': 'one', 'music.ogg': Buffer.alloc(5 << 20) };
const root = folder(PAGES);
const shared = await serveTally(['--web-root', root, '--busy-percent', 100]);

const GET = 'GET /healthz HTTP/1.1\r\nHost: h\r\n';
const CHUNKED = `${GET}Transfer-Encoding: chunked\r\n\r\n`;

for (const [fault, request] of Object.entries({
  'a bare CR before a name': `${GET}A: b\r\rTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n`,
  'a bare CR in an empty value': `${GET}A:\rTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n`,
  'a bare LF': 'GET /healthz HTTP/1.1\nHost: h\n\n',
  'a head that ends in CR and a letter': `${GET}\rX`,
  'a folded line': `${GET}A: b\r\n c\r\n\r\n`,
  'a space before a colon': `${GET}Transfer-Encoding : chunked\r\n\r\n0\r\n\r\n`,
  'a space in a name': `${GET}A b: c\r\n\r\n`,
  'a header with no name': `${GET}: c\r\n\r\n`,
  'a chunk that does not end in CRLF': `${CHUNKED}1\r\naXX0\r\n\r\n`,
  'a chunk whose size ends in CR and a letter': `${CHUNKED}1\rXa\r\n0\r\n\r\n`,
  'a bare LF in an extension of a chunk': `${CHUNKED}1;a\nb\r\nc\r\n0\r\n\r\n`,
  'an encoding beside chunked': `${GET}Transfer-Encoding: gzip, chunked\r\n\r\n0\r\n\r\n`,
  'an empty encoding': `${GET}Transfer-Encoding:\r\nContent-Length: 0\r\n\r\n`,
  'chunks in HTTP/1.0': `${CHUNKED.replace('1.1', '1.0')}0\r\n\r\n`,
  'no Host': 'GET /healthz HTTP/1.1\r\n\r\n',
  'two Hosts': `${GET}Host: i\r\n\r\n`,
  'a path in its Host': 'GET /healthz HTTP/1.1\r\nHost: h/admin\r\n\r\n',
  'no version': 'GET /healthz\r\nHost: h\r\n\r\n',
})) {
  test(`a request with ${fault} gets 400, and nothing after it is read`, async () => {
    const bytes = `${request}${GET}Connection: close\r\n\r\n`;
    const slow = dial(shared.httpPort);
    for (const byte of request) await sleep(1, slow.socket.write(byte));
    slow.socket.write(bytes.slice(request.length));
    for (const caller of [slow, dial(shared.httpPort, bytes)]) {
      assert.deepEqual((await caller.ends()).match(/HTTP\/1\.1 \d+/g), ['HTTP/1.1 400']);
    }
  });
}

test("a body's own bytes are not taken for lines, and padding counts as headers", async () => {
  const close = `${GET}Connection: close\r\n\r\n`;
  const heard = await dial(shared.httpPort, `${CHUNKED}4;a=b\r\n\n \r\r\r\n0\r\nA: b\r\n\r\n` +
    `${GET}Content-Length: 3\r\n\r\n\n\t\r${close}`).ends();
  assert.equal(heard.match(/HTTP\/1\.1 200/g).length, 3);
  const padded = dial(shared.httpPort, `${GET}A:${' '.repeat(64 << 10)}b\r\n\r\n${close}`);
  assert.match(await padded.ends(), /^HTTP\/1.1 431/);
});

test('an answer has the date, and outlasts the 600 s of a load balancer', async () => {
  const before = Date.now();
  const { headers } = await fetch(`${shared.url}healthz`);
  const date = new Date(headers.get('date'));
  assert.equal(date.toUTCString(), headers.get('date'));
  assert.ok(date > before - 2000 && date <= Date.now());
  assert.equal(headers.get('keep-alive'), 'timeout=620');
});

test('a file is sent again only once it has changed', async () => {
  const ask = (name, tag, server = shared) =>
    fetch(server.url + name, { headers: tag ? { 'if-none-match': tag } : {} });
  for (const [name, content] of Object.entries(PAGES)) {
    const tag = (await fetch(shared.url + name, { method: 'HEAD' })).headers.get('etag');
    const cached = await ask(name, `"other", W/${tag}`);
    assert.deepEqual([cached.status, cached.headers.get('etag')], [304, tag]);

    const { atime, mtime } = statSync(`${root}/${name}`);
    writeFileSync(`${root}/${name}`, Buffer.alloc(content.length, 'x'));
    utimesSync(`${root}/${name}`, atime, mtime);
    assert.equal(await (await ask(name, tag)).text(), 'x'.repeat(content.length));
  }
  const twin = await serveTally(['--web-root', folder({ 'game.wasm': 'xxx' })]);
  const tag = (await ask('game.wasm')).headers.get('etag');
  assert.equal((await ask('game.wasm', tag, twin)).status, 304);
  assert.equal((await ask('none.wasm', '*')).status, 404);
});

test('a flood of WebSockets locks out nobody, not even behind its own proxy', async () => {
  const open = async (address) => {
    const caller = dial(shared.httpPort, WEBSOCKET_REQUEST, address);
    assert.equal((await caller.hears(/^HTTP\/1.1 (\d+)/))[1], '101');
    return caller;
  };
  const flood = () => Promise.all(Array.from({ length: 300 }, () => open('127.0.0.2')));
  const elsewhere = await open('127.0.0.3');
  await flood();
  const behindProxy = await open('127.0.0.2');
  for (const [match, caller] of Object.entries({ elsewhere, behindProxy })) {
    caller.socket.write(frame(hello(match, { spectate: false })));
    await shared.event('joined', (line) => line.match === match);
  }
  assert.ok(await shared.metric('websockets') <= 256 + 2);
});

test("no page, replay or certificate is touched on the loop's thread", async () => {
  const [first, second] = [certificate(), certificate()];
  const server = await serveTally(['--web-root', root, ...first.flags,
    '--data', folder({ 'kept.vrp': 'replay' })]);
  const trace = `${folder()}/trace`;
  const tracer = new Process('strace',
    ['-y', '-e', 'trace=%file,%fstat,read,pread64,accept4', '-o', trace, '-p', server.child.pid]);
  await until(() => tracer.stderr.includes('attached'), 'strace');

  const ask = (path) => curl('-k', '-H', `Authorization: Bearer ${ADMIN_SECRET}`,
    `https://127.0.0.1:${server.httpPort}/${path}`);
  assert.equal((await ask('game.wasm')).status, 200);
  assert.equal((await ask('none')).status, 404);
  assert.equal((await ask('admin/replays/kept.vrp')).status, 200);
  for (const file of ['cert', 'key']) copyFileSync(second[file], first[file]);
  await server.event('tls_reloaded');
  await tracer.stop('SIGTERM');

  const calls = readFileSync(trace, 'utf8').split('\n');
  assert.ok(calls.some((call) => call.startsWith('accept4')));
  assert.deepEqual(calls.filter((call) => /^\w+\((\d+<\/|"|AT_FDCWD)/.test(call)), []);
});

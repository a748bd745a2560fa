// How webhooks fare with receivers that are slow, wordy, overloaded, gone or behind a proxy.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { createServer as createSecureServer } from 'node:https';
import { connect } from 'node:net';
import { after, describe, test } from 'node:test';

import { Process, VOLLEYD, folder, stopAll, until } from '../support/processes.js';
import { certificate } from './http-support.js';
import { count, endMatches, receiver, serveTally, webhookFlags } from './support.js';

after(stopAll);

const LONGER_THAN_A_RETRY_MS = 2000;

/** A proxy for HTTPS. Whatever host it is asked for, it opens a tunnel to this port of loopback. */
async function tunnellingProxy(port) {
  const proxy = { asked: [], isRefusing: false };
  const server = createServer().unref().on('connect', (request, near) => {
    proxy.asked.push([request.url, request.headers['proxy-authorization']]);
    near.unref().on('error', () => {});
    if (proxy.isRefusing) return void near.end('HTTP/1.1 407 No\r\ncontent-length: 0\r\n\r\n');
    near.write('HTTP/1.1 200 OK\r\n\r\n');
    near.pipe(connect(port, '127.0.0.1').unref().on('error', () => {})).pipe(near);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return Object.assign(proxy, { port: server.address().port });
}

const serveFor = (hooks, args = [], env = {}) =>
  serveTally([...webhookFlags(`http://127.0.0.1:${hooks.port}/`), ...args], env);
const delivered = (server, total) =>
  until(async () => await server.metric('webhooks_delivered_total') === total, 'deliveries');

describe('a webhook', { concurrency: true }, () => {
  for (const [how, reply] of Object.entries({
    'follows a 103': (response) =>
      response.writeEarlyHints({ link: '</a>; rel=preload' }, () => response.end()),
    'has 50 kB of headers': (response) => response.setHeader('a', 'b'.repeat(50000)).end(),
    'has a body that never ends': (response) => response.write(Buffer.alloc(2 << 20)),
    'takes 9 s': (response) => setTimeout(() => response.end(), 9000),
  })) {
    test(`is sent once if its 200 ${how}`, async () => {
      const hooks = await receiver({ answer: ({ response }) => void reply(response) });
      const server = await serveFor(hooks);
      await endMatches(server, ['m']);
      await until(async () => await server.metric('webhooks_delivered_total') +
        await server.metric('webhook_failures_total'));
      assert.deepEqual([hooks.attempts.length, count(server, 'webhook_error')], [1, 0]);
    });
  }

  /** The receiver refuses the first of two matches' results once, with this Retry-After. */
  async function putOff(status, retryAfter) {
    const hooks = await receiver({
      answer: ({ response }) => {
        if (hooks.attempts.length > 1) return 200;
        response.setHeader('retry-after', retryAfter());
        return status;
      },
    });
    const server = await serveFor(hooks);
    await endMatches(server, ['first']);
    await server.event('webhook_error');
    await endMatches(server, ['second']);
    return { hooks, server };
  }

  for (const [status, retryAfter] of
    [[429, () => 5], [503, () => new Date(Date.now() + 7000).toUTCString()]]) {
    test(`waits as Retry-After says after a ${status}, with all others`, async () => {
      const { hooks, server } = await putOff(status, retryAfter);
      await delivered(server, 2);
      assert.ok(hooks.taken.every(({ time }) => time > hooks.attempts[0].time + 4900));
    });
  }

  test('waits alone as Retry-After says after a 500', async () => {
    const { hooks, server } = await putOff(500, () => 3600);
    await delivered(server, 1);
    await until(() => performance.now() > hooks.attempts[0].time + LONGER_THAN_A_RETRY_MS);
    assert.deepEqual(hooks.attempts.map(({ data }) => data.match), ['first', 'second']);
  });

  for (const status of [429, 502, 504]) {
    test(`and all the others slow down after a ${status}, and recover`, async () => {
      const hooks = await receiver({ answer: () => (hooks.attempts.length > 3 ? 200 : status) });
      const server = await serveFor(hooks);
      await endMatches(server, ['first']);
      await server.event('webhook_error');
      await endMatches(server, [...'abcdefghijkl']);
      await delivered(server, 13);
      for (const [i, pause] of [500, 1000, 2000].entries()) {
        assert.ok(hooks.attempts[i + 1].time - hooks.attempts[i].time > pause - 10, `pause ${i}`);
      }
    });
  }

  test('is not sent after a 410, and stays owed for the next receiver', async () => {
    const args = ['--data', folder()];
    const gone = await receiver({ answer: () => 410 });
    const first = await serveFor(gone, args);
    await endMatches(first, ['a']);
    assert.match((await first.event('webhook_error')).message, /410.*gone/);
    await endMatches(first, ['b']);
    await until(async () => await first.metric('webhooks_owed') === 2);
    assert.equal(await first.stop('SIGTERM'), 0);
    assert.equal(gone.attempts.length, 1);

    const hooks = await receiver();
    await delivered(await serveFor(hooks, args), 2);
    assert.deepEqual(hooks.taken.map(({ data }) => data.match).sort(), ['a', 'b']);
  });

  test('that is given up is named in the log, however many there are', async () => {
    const data = folder();
    mkdirSync(`${data}/webhooks`);
    const ids = Array.from({ length: 20 }, (_, i) => `msg_${`${i}`.padStart(16, 0)}_ended`);
    for (const id of ids) writeFileSync(`${data}/webhooks/1000000000000000-${id}.1.json`, '{}');
    const server = await serveFor(await receiver({ answer: () => 500 }), ['--data', data]);
    for (const id of ids) await server.event('webhook_dropped', (line) => line.id === id);
  });

  test('goes through the proxy that variables name, unlike Agones and the check', async () => {
    const [hooks, proxy] = [await receiver(), await receiver()];
    const sidecar = createServer((_, response) => response.end('{}')).unref();
    sidecar.on('connection', (socket) => socket.unref());
    await once(sidecar.listen(0, '127.0.0.1'), 'listening');
    const env = { http_proxy: `http://127.0.0.1:${proxy.port}` };
    const called = once(sidecar, 'request');
    const server =
      await serveFor(hooks, [], { ...env, AGONES_SDK_HTTP_PORT: sidecar.address().port });
    await called;
    await new Process(VOLLEYD, ['--health-check', '--http-port', server.httpPort], { env })
      .output();
    await endMatches(server, ['proxied']);
    await delivered(server, 1);
    assert.deepEqual(proxy.taken.map(({ request }) => request.url),
      [`http://127.0.0.1:${hooks.port}/`]);

    await endMatches(await serveFor(hooks, [], { ...env, no_proxy: '127.0.0.1' }), ['direct']);
    assert.equal((await hooks.took('match.ended')).data.match, 'direct');
  });

  test('goes through the tunnel of https_proxy, whose own answers deliver nothing', async () => {
    const { cert, key } = certificate();
    const identity = { cert: readFileSync(cert), key: readFileSync(key) };
    const hooks = await receiver({ create: (handle) => createSecureServer(identity, handle) });
    const proxy = await tunnellingProxy(hooks.port);
    const start = (trusted) => serveTally(webhookFlags(`https://127.0.0.1:${hooks.port}/`),
      { https_proxy: `http://ada:pass@127.0.0.1:${proxy.port}`, SSL_CERT_FILE: trusted });

    proxy.isRefusing = true;
    const server = await start(cert);
    await endMatches(server, ['m']);
    assert.match((await server.event('webhook_error')).message, /407/);
    proxy.isRefusing = false;
    await delivered(server, 1);
    assert.deepEqual(proxy.asked.at(-1), [`127.0.0.1:${hooks.port}`, `Basic ${btoa('ada:pass')}`]);
    assert.equal(hooks.taken[0].request.headers['proxy-authorization'], undefined);
    assert.doesNotMatch(server.stdout, /ada:pass/);

    const wary = await start(certificate('other').cert);
    await endMatches(wary, ['m']);
    assert.match((await wary.event('webhook_error')).message, /certificate/);
    assert.equal(hooks.attempts.length, 1);
  });
});

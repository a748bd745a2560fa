// How webhooks fare with receivers that are slow, wordy, overloaded, gone or behind a proxy.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { after, describe, test } from 'node:test';

import { Process, VOLLEYD, folder, stopAll, until } from '../support/processes.js';
import { count, endMatches, receiver, serveTally, webhookFlags } from './support.js';

after(stopAll);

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

  for (const [status, asDate, othersWait] of [[429, false, true], [503, true, true], [500]]) {
    test(`waits as Retry-After says after a ${status}, ${othersWait ? 'with' : 'but not'} others`,
      async () => {
        const hooks = await receiver({
          answer: ({ response }) => {
            if (hooks.attempts.length > 1) return 200;
            const date = new Date(Date.now() + 7000).toUTCString();
            response.setHeader('retry-after', asDate ? date : 5);
            return status;
          },
        });
        const server = await serveFor(hooks);
        await endMatches(server, ['first']);
        await server.event('webhook_error');
        await endMatches(server, ['second']);
        await delivered(server, 2);
        const waited = hooks.taken.filter(({ time }) => time > hooks.attempts[0].time + 4900);
        assert.deepEqual(waited.map(({ data }) => data.match).sort(),
          othersWait ? ['first', 'second'] : ['first']);
      });
  }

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
});

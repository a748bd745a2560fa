// A real server beside a stand-in for Agones' SDK server.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { after, describe, test } from 'node:test';

import { count, serveTally } from '../server/support.js';
import { stopAll, until, volleyd } from '../support/processes.js';
import { join, startRedis } from './support.js';

after(stopAll);

/** Answers as pkg/sdkserver does. `allocate` does what a GameServerAllocation would. */
async function sidecar({ counters = { matches: { count: '0', capacity: '100' } } } = {}) {
  const status = {
    state: 'Scheduled',
    address: '203.0.113.9',
    ports: [{ name: 'http', port: 7312 }, { name: 'game', port: 7654 }],
    counters,
  };
  const calls = [];
  const STATES = { '/ready': 'Ready', '/allocate': 'Allocated', '/shutdown': 'Shutdown' };
  function answer(method, path, body) {
    status.state = STATES[path] ?? status.state;
    if (path === '/gameserver') return [200, { object_meta: { name: 'x'.repeat(9000) }, status }];
    if (path !== '/v1beta1/counters/matches') return [200, {}];
    if (!counters.matches) return [500, { code: 2, message: 'counter not found: matches' }];
    const wanted = { ...counters.matches, ...(method === 'PATCH' && JSON.parse(body)) };
    if (Number(wanted.count) > Number(wanted.capacity)) return [500, { message: 'out of range' }];
    counters.matches = wanted;
    return [200, { name: 'matches', ...wanted }];
  }
  const server = createServer(async (request, response) => {
    let body = '';
    for await (const piece of request) body += piece;
    calls.push(`${request.method} ${request.url}`);
    const [code, json] = answer(request.method, request.url, body);
    response.writeHead(code).end(JSON.stringify(json));
  }).unref();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const times = (call) => calls.filter((each) => each === call).length;
  return {
    times,
    counters,
    env: { AGONES_SDK_HTTP_PORT: server.address().port },
    allocate() {
      status.state = 'Allocated';
      counters.matches.count = `${Number(counters.matches.count) + 1}`;
    },
    is: (state, matches) => until(() =>
      status.state === state && counters.matches?.count === matches?.toString(),
    `${state} ${matches}`),
    async rounds(more) {
      const before = times('GET /gameserver');
      await until(() => times('GET /gameserver') > before + more);
    },
  };
}

describe('under Agones, a server', { concurrency: true }, () => {
  test('counts allocations until they are used, and is Ready again once empty', async () => {
    const agones = await sidecar();
    const server = await serveTally([], agones.env);
    await agones.is('Ready', 0);
    await agones.rounds(1);
    agones.allocate();
    agones.allocate();
    await server.create('a');
    await agones.rounds(1);
    await agones.is('Allocated', 2);
    await server.create('b');
    await server.ask('matches/a', 'DELETE');
    await agones.is('Allocated', 1);
    await server.ask('matches/b', 'DELETE');
    await agones.is('Ready', 0);
    assert.equal(count(server, 'agones_error'), 0);
  });

  test('forgets an allocation that is never used', async () => {
    const agones = await sidecar();
    await serveTally([], agones.env);
    await agones.is('Ready', 0);
    await agones.rounds(1);
    agones.allocate();
    await agones.rounds(2);
    assert.equal(agones.times('POST /ready'), 1);
    await agones.is('Ready', 0);
  });

  test('says once that no counter is declared, and allocates itself for a match', async () => {
    const agones = await sidecar({ counters: {} });
    const server = await serveTally([], agones.env);
    await agones.is('Ready');
    await server.create('m');
    await agones.is('Allocated');
    await server.ask('matches/m', 'DELETE');
    await agones.is('Ready');
    assert.deepEqual([count(server, 'warning', ({ message }) => /counter/.test(message)),
      count(server, 'agones_error'), agones.times('PATCH /v1beta1/counters/matches')], [1, 0, 0]);
  });

  test('has no room for a match while it has lost Redis', async () => {
    const [redis, agones] = [await startRedis(), await sidecar()];
    await join(redis, ['--max-matches', 7], agones.env);
    await until(() => agones.counters.matches.capacity === '7', 'room');
    await redis.process.stop();
    await until(() => agones.counters.matches.capacity === '0', 'no room');
    await redis.start();
    await until(() => agones.counters.matches.capacity === '7', 'room again');
  });

  test('advertises the address and the ports that it was given', async () => {
    const redis = await startRedis();
    const cases = [[[], '203.0.113.9'], [['--advertise', 'a.example'], 'a.example']];
    for (const [flags, host] of cases) {
      const agones = await sidecar();
      const server = await join(redis, flags, agones.env);
      const { address, url } = await server.event('fleet_up');
      assert.deepEqual([address, url], [`${host}:7654`, `ws://${host}:7312/`]);
      assert.equal(await server.stop('SIGTERM'), 0);
      await agones.is('Shutdown', 0);
    }
  });
});

test('the manifests give only options that the server has', async () => {
  const help = await volleyd(['--help']).output();
  const flags = readFileSync('docker/agones/fleet.yaml', 'utf8').match(/(?<=- )--[a-z-]+/g);
  const variables = readFileSync('docker/compose.yaml', 'utf8').match(/(?<=VOLLEY_)[A-Z_]+/g);
  assert.ok(flags.includes('--admin-secret-file') && variables.includes('FLEET'));
  const flagOf = (variable) => `--${variable.toLowerCase().replaceAll('_', '-')}`;
  for (const flag of [...flags, ...variables.map(flagOf)]) {
    assert.ok(help.includes(`  ${flag} `), flag);
  }
});

test('the Fleet and the README count on as many matches as a server takes by default', async () => {
  const agones = await sidecar();
  await serveTally([], agones.env);
  await until(() => agones.times('PATCH /v1beta1/counters/matches') > 0, 'its capacity');
  const fleet = readFileSync('docker/agones/fleet.yaml', 'utf8');
  const figures = [/capacity: (\d+)/.exec(fleet), /--max-matches=(\d+)/.exec(fleet),
    /(\d+) matches a core/.exec(readFileSync('README.md', 'utf8'))];
  for (const [, figure] of figures) assert.equal(figure, agones.counters.matches.capacity);
});

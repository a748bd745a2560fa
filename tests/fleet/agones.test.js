// A real server beside a stand-in for Agones' SDK server.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { after, describe, test } from 'node:test';

import { count } from '../server/support.js';
import { agree, lastingPort, stopAll, until, volleyd } from '../support/processes.js';
import { sidecar } from './sidecar.js';
import { acquainted, begin, finish, join, playOn, serveWithRoom, startRedis } from './support.js';

after(stopAll);

const WRITE = 'PATCH /v1beta1/counters/matches';
const refusedCalls = (server) =>
  count(server, 'agones_error', ({ message }) => /status/.test(message));

describe('under Agones, a server', { concurrency: true }, () => {
  test('counts allocations until they are used, and is Ready again once empty', async () => {
    const agones = await sidecar();
    const server = await serveWithRoom([], agones.env);
    await agones.is('Ready', 0);
    assert.ok(agones.allocate() && agones.allocate());
    await agones.rounds(1);
    await server.create('a');
    await agones.rounds(1);
    await agones.is('Allocated', 2);
    await server.create('b');
    await server.ask('matches/a', 'DELETE');
    await agones.is('Allocated', 1);
    await server.ask('matches/b', 'DELETE');
    await agones.is('Ready', 0);
    assert.equal(refusedCalls(server), 0);
  });

  test('forgets allocations that are never used, while others keep coming', async () => {
    const agones = await sidecar();
    const server = await serveWithRoom([], agones.env);
    await agones.is('Ready', 0);
    const start = performance.now();
    for (let unused = 0; unused < 20; unused++) agones.allocate();
    let used = 0;
    await until(async () => {
      agones.allocate();
      await server.create(`m${used++}`);
      await agones.rounds(0);
      return agones.counter.count <= used + 2;
    }, 'the count to fall');
    assert.ok(performance.now() - start > 10_000, 'they were forgotten too soon');
    await agones.is('Allocated', used);
  });

  for (const [call, matches] of [[WRITE, 2], ['POST /reserve', 1]]) {
    test(`does not undo an allocation that comes during ${call}`, async () => {
      const agones = await sidecar();
      const server = await serveWithRoom([], agones.env);
      await agones.is('Ready', 0);
      for (let index = 0; index < matches; index++) await server.create(`m${index}`);
      await agones.is('Allocated', matches);
      const allocated = agones.allocateDuring(call);
      await server.ask('matches/m0', 'DELETE');
      assert.ok(await allocated);
      await agones.rounds(2);
      await agones.is('Allocated', matches);
      assert.equal(agones.times('POST /ready'), 1);
    });
  }

  test('reports to a sidecar that starts late and fails at times', async () => {
    const port = await lastingPort();
    const server = await serveWithRoom(['--max-matches', 5], { AGONES_SDK_HTTP_PORT: port });
    await server.event('agones_error');
    const agones = await sidecar({ port, failsEvery: 5 });
    const bots = await begin(server);
    await agones.is('Allocated', 1);
    await until(() => agones.counter.capacity === 5 && agones.times('POST /health') > 0);
    server.child.kill('SIGTERM');
    await until(() => agones.counter.capacity === 1);
    await Promise.all(bots.map((bot) => bot.stop('SIGTERM')));
    await server.output();
    await until(() => agones.status.state === 'Shutdown');
  });

  test('says once that no counter is declared, and allocates itself for a match', async () => {
    const agones = await sidecar({ counter: null });
    const server = await serveWithRoom([], agones.env);
    await agones.is('Ready');
    await server.create('m');
    await agones.is('Allocated');
    await server.ask('matches/m', 'DELETE');
    await agones.is('Ready');
    assert.deepEqual([count(server, 'warning', ({ message }) => /counter/.test(message)),
      refusedCalls(server), agones.times(WRITE)], [1, 0, 0]);
  });

  test('is not Ready without Redis, and keeps its capacity, so that no pod is added', async () => {
    const [redis, agones] = [await startRedis(), await sidecar()];
    await redis.process.stop();
    const server = await serveWithRoom(['--fleet', redis.url, '--max-matches', 7], agones.env);
    await agones.rounds(2);
    assert.deepEqual([agones.status.state, agones.counter.capacity], ['Scheduled', 100]);
    await until(() => agones.times('POST /health') > 0);
    for (const [state, matches] of [['Ready', 0], ['Allocated', 1]]) {
      await redis.start();
      await agones.is('Ready', 0);
      if (matches > 0) await server.create('m');
      await agones.is(state, matches);
      await redis.process.stop();
      await agones.is('Reserved', matches);
      await agones.rounds(1);
      assert.deepEqual([agones.allocate(), agones.counter.capacity], [false, 7]);
    }
    await redis.start();
    await agones.is('Allocated', 1);
  });

  test('that is labelled as unwanted hands its matches over once a peer has room', async () => {
    const [redis, agones] = [await startRedis(), await sidecar()];
    const [server, full] =
      await Promise.all([join(redis, [], agones.env), join(redis, ['--max-matches', 1])]);
    await full.create('filler');
    await acquainted([server, full]);
    const bots = await begin(server);
    await server.create('waiting');
    await agones.is('Allocated', 2);
    agones.overflow();
    await until(() => agones.counter.capacity === 3, 'one last place');
    await agones.rounds(4);
    assert.ok(agones.allocate() && !agones.allocate());
    await server.create('late');

    const newOwner = await join(redis);
    await server.output();
    await until(() => agones.status.state === 'Shutdown');
    assert.deepEqual([count(server, 'handed_over'), count(server, 'ended')], [3, 0]);
    await playOn(bots, 1);
    await finish(newOwner, bots);
  });

  test('that is unwanted and alone outlasts --drain, until its matches have ended', async () => {
    const agones = await sidecar();
    const server = await serveWithRoom(['--drain', 1], agones.env);
    const bots = await begin(server);
    agones.overflow();
    await server.event('draining');
    await agones.rounds(2);
    assert.deepEqual(agones.counter, { count: 1, capacity: 1 });
    await server.ask('matches/m', 'DELETE');
    await agree(...bots);
    await server.output();
  });

  test('advertises the address and the ports that it was given', async () => {
    const redis = await startRedis();
    const addresses = [['ExternalIP', '2001:db8::7'], ['InternalIP', '10.0.0.7'],
      ['PodIP', '10.1.0.7'], ['ExternalIP', '203.0.113.7']]
      .map(([type, address]) => ({ type, address }));
    await Promise.all([
      [[], {}, '203.0.113.9'],
      [['--advertise', 'a.example'], {}, 'a.example'],
      [[], { address: '2001:db8::7', addresses }, '203.0.113.7'],
      [[], { address: '2001:db8::7' }, '[2001:db8::7]'],
    ].map(async ([flags, status, host]) => {
      const agones = await sidecar();
      Object.assign(agones.status, status);
      const server = await join(redis, flags, agones.env);
      const { address, url } = await server.event('fleet_up');
      assert.deepEqual([address, url], [`${host}:7654`, `ws://${host}:7312/`]);
      assert.equal(count(server, 'warning', ({ message }) => /IPv4/.test(message)),
        Number(host[0] === '['));
      assert.equal(await server.stop('SIGTERM'), 0);
      await agones.is('Shutdown', 0);
    }));
  });
});

test('the manifests ask each selector for room, and keep the admin API off the node', () => {
  const allocation = readFileSync('docker/agones/allocation.yaml', 'utf8');
  for (const selector of allocation.split('- gameServerState').slice(1)) {
    assert.match(selector, /minAvailable: 1/);
  }
  const fleet = readFileSync('docker/agones/fleet.yaml', 'utf8');
  const [, port] = /--admin-port=(\d+)/.exec(fleet);
  assert.doesNotMatch(fleet, new RegExp(`portPolicy.*${port}|hostPort`));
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
  await serveWithRoom([], agones.env);
  await agones.is('Ready', 0);
  const fleet = readFileSync('docker/agones/fleet.yaml', 'utf8');
  const figures = [/capacity: (\d+)/.exec(fleet), /--max-matches=(\d+)/.exec(fleet),
    /the server \| (\d+) matches a core/.exec(readFileSync('README.md', 'utf8'))];
  for (const [, figure] of figures) assert.equal(Number(figure), agones.counter.capacity);
});

// Redis as clouds offer it: behind TLS and an ACL, shared, full, evicting, or a cluster.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { after, describe, test } from 'node:test';

import {
  awaitResult, botsWith, count, endMatches, isReady, keyFlags, pair, receiver, secretFile,
  serveTally, tokenFor, webhookFlags,
} from '../server/support.js';
import { openFixture } from '../stored/support.js';
import { agree, folder, lastingPort, stopAll, until, volleyd } from '../support/processes.js';
import {
  acquainted, begin, finish, join, joinShooter, journaled, mended, playOn, startFleet, startRedis,
  tokensSpent, total,
} from './support.js';

after(stopAll);

const SHORT = ['--settings', '{"ticks":30}'];
const tokensFor = (match) => [tokenFor(match, 0, 'ada'), tokenFor(match, 1, 'bo')];
const statistic = (redis, name) =>
  Number(new RegExp(`^${name}:(\\d+)`, 'm').exec(redis.ask('info'))[1]);

async function whyDown(flags, env) {
  const server = await serveTally(flags, env);
  const { message } = await server.event('fleet_down');
  assert.equal(await isReady(server), false);
  await server.stop();
  return message;
}

// ---- TLS and ACLs ----

/** A private CA. `issue` gives the options of a Redis whose certificate has these names. */
function authority() {
  const place = folder();
  const make = (name, ...more) => execFileSync('openssl', ['req', '-x509', '-newkey', 'ec',
    '-pkeyopt', 'ec_paramgen_curve:P-256', '-nodes', '-days', '2', '-subj', `/CN=${name}`,
    '-keyout', `${name}.key`, '-out', `${name}.pem`, ...more], { cwd: place, stdio: 'ignore' });
  make('ca');
  return {
    file: `${place}/ca.pem`,
    issue(names) {
      make('redis', '-CA', 'ca.pem', '-CAkey', 'ca.key', '-addext', `subjectAltName=${names}`);
      return ['--tls-cert-file', `${place}/redis.pem`, '--tls-key-file', `${place}/redis.key`,
        '--tls-ca-cert-file', `${place}/ca.pem`, '--tls-auth-clients', 'no'];
    },
  };
}

async function startWithTls(options, ...more) {
  const tlsPort = await lastingPort();
  return Object.assign(await startRedis('--tls-port', tlsPort, ...options, ...more), { tlsPort });
}

/** The manual's two blocks of ACL commands. */
const [LEAST_ACL, MIGRATION_ACL] =
  readFileSync('docs/fleet.md', 'utf8').match(/^ACL SETUSER volley [^`]*/gm);

const paste = (redis, input) => assert.match(
  execFileSync('redis-cli', ['-p', redis.port], { input, encoding: 'utf8' }), /^(OK\n)+$/);

describe('a Redis behind TLS', { concurrency: true }, () => {
  test('carries a match through a drain and a kill, for a user with the least ACL', async () => {
    const [ca, hooks] = [authority(), await receiver()];
    const redis = await startWithTls(ca.issue('DNS:localhost'));
    paste(redis, LEAST_ACL);
    const secure = { url: `rediss://volley:PASSWORD@localhost:${redis.tlsPort}/2` };
    const flags = ['--fleet-ca-file', ca.file, ...webhookFlags(`http://127.0.0.1:${hooks.port}`)];
    const servers = await Promise.all([0, 1].map(() => join(secure, flags)));
    await acquainted(servers);
    const bots = await begin(servers[0]);
    assert.equal(await servers[0].stop('SIGTERM'), 0);
    await playOn(bots, 1);
    servers.push(await join(secure, flags));
    await acquainted(servers.slice(1));
    await playOn(bots, 1);
    await servers[1].stop();
    await playOn(bots, 2);
    const { replay } = await finish(servers[2], bots);
    assert.deepEqual(await servers[2].ask('replays'), [replay]);
    await hooks.took('match.ended');
    assert.equal(redis.ask('acl', 'log'), '');
  });

  test('must have a trusted certificate for its host, and take the login', async () => {
    const [ca, other] = [authority(), authority()];
    const redis = await startWithTls(ca.issue('DNS:localhost'), '--requirepass', 'secret');
    const fleet = (host, port = redis.tlsPort) => ['--fleet', `rediss://:secret@${host}:${port}`];
    const trusting = ({ file }) => ['--fleet-ca-file', file];
    const cases = [
      [[...fleet('127.0.0.1'), ...trusting(ca)], /hostname mismatch/],
      [fleet('localhost'), /(self-signed|local issuer).*--fleet-ca-file/],
      [[...fleet('localhost'), ...trusting(other)], /certificate/, { SSL_CERT_FILE: ca.file }],
      [['--fleet', `redis://127.0.0.1:${redis.tlsPort}`], /rediss:/],
      [['--fleet', `rediss://:wrong@localhost:${redis.tlsPort}`, ...trusting(ca)], /WRONGPASS/],
      [['--fleet', `rediss://localhost:${redis.tlsPort}`, ...trusting(ca)], /NOAUTH/],
    ];
    for (const [flags, reason, env] of cases) assert.match(await whyDown(flags, env), reason);
    assert.doesNotMatch(redis.ask('-a', 'secret', '--no-auth-warning', 'info', 'commandstats'),
      /script/);

    const asWindowsSavesIt = `\ufeff${readFileSync(ca.file, 'utf8').replaceAll('\n', '\r\n')}`;
    for (const [flags, env] of [[[], { SSL_CERT_FILE: ca.file }],
      [trusting({ file: secretFile(asWindowsSavesIt) })]]) {
      await (await serveTally([...fleet('localhost'), ...flags], env)).event('fleet_up');
    }
  });

  test('has its options checked at the start', () => Promise.all([
    ['rediss', `${folder()}/none`, /none: No such file/],
    ['rediss', secretFile('text'), /expected certificates/],
    ['redis', authority().file, /needs an address that begins with rediss/],
  ].map(([scheme, file, reason]) =>
    volleyd(['--fleet', `${scheme}://127.0.0.1:1`, '--fleet-ca-file', file]).fails(1, reason))));
});

describe("the manual's ACL", { concurrency: true }, () => {
  test('has what the scripts call, and Redis 6.0 has each command and option', async () => {
    const scriptOf = (name) => readFileSync(`server/store/${name}.lua`, 'utf8');
    const callsOf = (name) => scriptOf(name)
      .match(/(?<=call\(')[A-Z]+/g).map((command) => `+${command.toLowerCase()}`);
    const commandsOf = (rules) => [...new Set(rules.filter((rule) => rule[0] === '+'))].sort();
    const least = [...callsOf('fleet'), '+evalsha', '+script|load', '+info', '+cluster|slots',
      '+select'];
    const all = commandsOf([...least, ...callsOf('fleet_migration'), '+eval']);
    assert.deepEqual(commandsOf(LEAST_ACL.split(/\s/)), commandsOf(least));
    assert.deepEqual(commandsOf((LEAST_ACL + MIGRATION_ACL).split(/\s/)), all);

    const redis = await startRedis();
    const manual =
      JSON.parse(redis.ask('--json', 'command', 'docs', ...all.map((rule) => rule.slice(1))));
    assert.equal(Object.keys(manual).length, all.length);
    const isNewer = ({ since }) => parseFloat(since) > 6;
    const newerOptionsOf = (part, isInNewer) => (part.arguments ?? []).flatMap((each) => {
      const isNew = isInNewer || isNewer(each);
      return [...isNew && each.token ? [each.token] : [], ...newerOptionsOf(each, isNew)];
    });
    assert.ok(newerOptionsOf(manual.zadd).includes('GT'));
    const calls = (scriptOf('fleet') + scriptOf('fleet_migration')).split(/(?=call\(')/);
    for (const [name, command] of Object.entries(manual)) {
      const uses = calls.filter((call) => call.startsWith(`call('${name.toUpperCase()}'`)).join();
      const used = newerOptionsOf(command).filter((option) => uses.includes(`'${option}'`));
      assert.deepEqual([isNewer(command), used], [false, []], name);
    }
  });

  test('lets the keys of 0.1.0 migrate, in a Redis that they have filled', async () => {
    const [fixture, redis] = [openFixture('fleet-1'), await startRedis()];
    fixture.loadRedis(redis);
    paste(redis, LEAST_ACL + MIGRATION_ACL);
    redis.ask('config', 'set', 'maxmemory', 1);
    const login = { url: redis.url.replace('//', '//volley:PASSWORD@') };
    const servers = await Promise.all([0, 1].map(() => joinShooter(login, [], fixture.env)));
    for (const { match } of fixture.results) await awaitResult(servers[0], match);
    assert.equal((await servers[1].ask('matches')).length, 2);
    assert.deepEqual([redis.ask('keys', 'volley:1:*'), redis.ask('acl', 'log')], ['', '']);
  });
});

// ---- One Redis ----

describe('a Redis', { concurrency: true }, () => {
  test('keeps fleets of different names apart', async () => {
    const redis = await startRedis();
    const [plain, same, named] = await Promise.all([[], ['--fleet-name', 'default'],
      ['--fleet-name', 'eu-1']].map((flags) => join(redis, flags)));
    await acquainted([plain, same]);
    await Promise.all([plain.create('m'), named.create('m')]);
    await named.ask('matches/m', 'DELETE');
    await awaitResult(named, 'm');
    assert.deepEqual([await same.ask('results'), await named.metric('fleet_peers')], [[], 0]);
    assert.equal((await same.ask('matches/m')).phase, 'waiting');
  });

  test('that is older than 6.0 is named as that', async () => {
    const INFO = 'redis_version:5.0.14\r\n';
    const old = createServer((socket) => socket.unref().on('error', () => {})
      .once('data', () => socket.write(`$${INFO.length}\r\n${INFO}\r\n`))).unref();
    await once(old.listen(0, '127.0.0.1'), 'listening');
    assert.match(await whyDown(['--fleet', `redis://127.0.0.1:${old.address().port}`]),
      /version 5\.0\.14, and a fleet needs 6\.0/);
  });

  test('that may evict any key is refused, with the setting that it needs', async () => {
    const redis = await startRedis('--maxmemory', '1gb', '--maxmemory-policy', 'allkeys-lru');
    assert.match(await whyDown(['--fleet', `redis://127.0.0.1:${redis.port}`]),
      /may evict any key.*noeviction/);
  });

  test('that refuses a command or forgets the script keeps its connection', async () => {
    const { redis, servers: [server] } = await startFleet(1);
    const [bots] = await Promise.all([begin(server), begin(server, 'broken')]);
    const { instance } = await server.ask('matches/broken');
    redis.ask('set', `volley:{default}:journal:${instance}`, 'no list');
    assert.match((await server.event('fleet_error')).message, /WRONGTYPE/);
    redis.ask('script', 'flush');
    redis.ask('acl', 'setuser', 'default', '-lrange');
    await server.ask('matches/m', 'DELETE');
    const { replay } = await awaitResult(server, 'm');
    await agree(...bots);
    assert.equal((await server.admin(`replays/${replay}`)).status, 200);
    assert.deepEqual([count(server, 'fleet_down'), count(server, 'fleet_up')], [0, 1]);
    assert.match(redis.ask('acl', 'log'), /lrange/);
  });

  test('that has become a replica is dialled again', async () => {
    const [{ redis, servers: [server] }, primary] = [await startFleet(1), await startRedis()];
    redis.ask('replicaof', '127.0.0.1', primary.port);
    assert.match((await server.event('fleet_down')).message, /READONLY/);
    redis.ask('replicaof', 'no', 'one');
    await mended([server]);
  });
});

describe('a Redis that is full', { concurrency: true }, () => {
  test('drops its oldest finished replays, and refuses nothing', async () => {
    const { redis, servers: [server] } = await startFleet(1);
    const replays = [];
    for (const names of ['abcd', 'ef']) {
      await Promise.all([...names].map((name) => agree(...pair(server, name, ...SHORT))));
      for (const name of names) replays.push(await awaitResult(server, name));
      const later = Date.now() + 1000;
      await until(() => Date.now() > later, 'the next second');
    }
    redis.ask('eval', "redis.call('RPUSH', KEYS[1], string.rep('x', 8e6))", 1,
      `volley:{default}:journal:${replays[0].instance}`);
    redis.ask('config', 'set', 'maxmemory', statistic(redis, 'used_memory') - 2e6);
    await until(async () => await server.metric('fleet_dropped_early_total') > 0);
    await endMatches(server, ['later']);
    assert.deepEqual(await server.ask('replays'),
      replays.slice(4).map(({ replay }) => replay).sort());
    assert.equal(count(server, 'fleet_full'), 0);
  });

  test('says so, ends matches and gives their results, and mends once it has room', async () => {
    const { redis, servers } = await startFleet(2);
    const [owner, other] = servers;
    const [bots, deleted] = await Promise.all([begin(owner), begin(owner, 'deleted')]);
    await owner.create('won', { settings: { ticks: 30 } });
    redis.ask('config', 'set', 'maxmemory', 1);
    await Promise.all(servers.map((server) => server.event('fleet_full')));
    const refusal = await other.admin('matches', 'POST', { name: 'new' });
    assert.deepEqual([refusal.status, await isReady(other), await other.metric('fleet_full')],
      [503, false, 1]);
    assert.match((await refusal.json()).error, /Redis is full/);
    await other.bot('new').fails(1, /Redis is full/);

    await agree(...pair(other, 'won'));
    assert.equal((await awaitResult(other, 'won')).outcome, 'victory');
    await other.ask('matches/deleted', 'DELETE');
    const [{ hash }] = await agree(...deleted);
    assert.equal((await awaitResult(other, 'deleted')).hash, hash);
    await until(() => redis.ask('keys', '*:journal:*').split('\n').length === 1);
    const stored = () => redis.ask('llen', redis.ask('keys', '*:journal:*'));
    const before = stored();
    await playOn(bots);
    await playOn(bots);
    assert.equal(stored(), before);

    redis.ask('config', 'set', 'maxmemory', 0);
    await mended(servers);
    await until(() => stored() !== before);
    await journaled(owner);
    assert.equal(total(servers, 'fleet_down'), 0);
    await owner.stop();
    await playOn(bots, 1);
    await finish(other, bots);
  });

  for (const policy of ['volatile-lru', 'volatile-ttl', 'allkeys-lru', 'allkeys-random']) {
    test(`and evicts by ${policy} keeps a result, and a used token used`, async () => {
      const { redis, servers } = await startFleet(2, keyFlags);
      const [owner, other] = servers;
      const tokens = tokensFor('m');
      await owner.create('m', { settings: { ticks: 30 } });
      await agree(...botsWith(owner, 'm', tokens));
      const { hash } = await awaitResult(other, 'm');
      await tokensSpent(redis, tokens.length);

      // Only where Redis may evict a table must the server that saw the match put it back.
      if (policy.startsWith('volatile')) await owner.stop();
      redis.ask('config', 'set', 'maxmemory-policy', policy);
      redis.ask('config', 'set', 'maxmemory', 1);
      await until(() => statistic(redis, 'evicted_keys') > 0);
      const early = botsWith(other, 'm', tokens, '--ticks', 30);
      await other.event(policy.startsWith('volatile') ? 'fleet_full' : 'fleet_refilling');
      redis.ask('config', 'set', 'maxmemory', 0);
      await Promise.all(early.map((bot) => bot.output(1)));
      assert.equal((await awaitResult(other, 'm')).hash, hash);
      await mended([other]);
      await other.bot('m', '--token', tokens[0]).fails(1, /already used/);
      assert.equal(total(servers, 'started'), 1);
    });
  }
});

// ---- A cluster ----

// A short one makes news and failovers quick, and a long one takes no slow node for dead.
function setNodeTimeout(nodes, ms) {
  for (const node of nodes) node.ask('config', 'set', 'cluster-node-timeout', ms);
}

/** Three primaries, the first with the default fleet's slot, and a replica of the second. */
async function startCluster() {
  const nodes = await Promise.all([0, 1, 2, 3].map(async () => {
    const bus = await lastingPort();
    const node = await startRedis('--cluster-enabled', 'yes', '--cluster-port', bus,
      '--cluster-node-timeout', 2000, '--repl-diskless-sync-delay', 0);
    return Object.assign(node, { bus, id: node.ask('cluster', 'myid') });
  }));
  const slot = Number(nodes[0].ask('cluster', 'keyslot', '{default}'));
  [[slot, slot + 1], [0, slot - 1], [slot + 2, 16383]].forEach((range, index) => {
    nodes[index].ask('cluster', 'set-config-epoch', index + 1);
    nodes[index].ask('cluster', 'addslotsrange', ...range);
  });
  for (const { port, bus } of nodes.slice(1)) {
    nodes[0].ask('cluster', 'meet', '127.0.0.1', port, bus);
  }
  await until(() => nodes[3].ask('cluster', 'replicate', nodes[1].id) === 'OK');
  await until(() => nodes.every((node) => node.ask('cluster', 'info').includes('state:ok')
    && node.ask('cluster', 'nodes').includes('slave')));
  await until(() => nodes[3].ask('info', 'replication').includes('link_status:up'));
  setNodeTimeout(nodes, 60_000);
  return { nodes, slot };
}

describe('in a cluster', { concurrency: true }, () => {
  test('a fleet follows its slot through a move, and through the death of the node that it dialled',
    async () => {
      const { nodes, slot } = await startCluster();
      const [source, target, , replica] = nodes;
      const servers = await Promise.all([0, 1].map(() => join(target, keyFlags())));
      const [owner, other] = servers;
      await acquainted(servers);
      await owner.create('m', { settings: { ticks: 1e6 } });
      const bots = botsWith(owner, 'm', tokensFor('m'));
      await playOn(bots);
      await endMatches(await join(target, ['--fleet-name', 'other']), ['m']);
      await endMatches(other, ['before']);
      await awaitResult(other, 'before');
      await owner.create('during', { settings: { ticks: 30 } });
      assert.equal(total(servers, 'fleet_down'), 0);

      target.ask('cluster', 'setslot', slot, 'importing', source.id);
      source.ask('cluster', 'setslot', slot, 'migrating', target.id);
      const keys = source.ask('cluster', 'getkeysinslot', slot, 100).split('\n');
      const migrate = (some) => assert.equal(
        source.ask('migrate', '127.0.0.1', target.port, '', 0, 60_000, 'keys', ...some), 'OK');
      migrate(keys.slice(0, 3));
      await agree(...botsWith(owner, 'during', tokensFor('during')));
      assert.match((await owner.event('fleet_down')).message, /slot is being moved/);
      migrate(keys.slice(3));
      await playOn(bots);
      for (const node of [target, source]) node.ask('cluster', 'setslot', slot, 'node', target.id);
      await until(() => nodes.every((node) => node.ask('cluster', 'nodes').includes(` 0-${slot}`)));
      assert.equal((await awaitResult(other, 'during')).outcome, 'victory');
      await mended(servers);
      await endMatches(other, ['between']);
      assert.equal(total(servers, 'fleet_refilling'), 0);

      const joins = total([owner], 'fleet_up');
      setNodeTimeout(nodes, 2000);
      await target.process.stop();
      await until(() => total([owner], 'fleet_up') > joins);
      await mended(servers);
      assert.match(replica.ask('role'), /^master/);
      for (const name of ['before', 'between']) await awaitResult(other, name);
      assert.equal(total(servers, 'recovered') + total(servers, 'fenced'), 0);
      await acquainted(servers);
      await playOn(bots);
      await journaled(owner);
      await owner.stop();
      await playOn(bots, 1);
      await finish(other, bots);
    });

  test("a cluster's redirect over TLS may name a node by an address", async () => {
    const ca = authority();
    const options =
      [...ca.issue('DNS:localhost'), '--tls-cluster', 'yes', '--cluster-enabled', 'yes'];
    const nodes = await Promise.all([0, 1].map(async () => {
      const bus = await lastingPort();
      return Object.assign(await startWithTls(options, '--cluster-port', bus), { bus });
    }));
    nodes[1].ask('cluster', 'addslotsrange', 0, 16383);
    nodes[0].ask('cluster', 'meet', '127.0.0.1', nodes[1].tlsPort, nodes[1].bus);
    await until(() => nodes.every((node) => node.ask('cluster', 'info').includes('state:ok')));
    const server =
      await join({ url: `rediss://localhost:${nodes[0].tlsPort}` }, ['--fleet-ca-file', ca.file]);
    await endMatches(server, ['m']);
    assert.notEqual(nodes[1].ask('dbsize'), '0');
    assert.equal(count(server, 'fleet_down'), 0);
  });
});

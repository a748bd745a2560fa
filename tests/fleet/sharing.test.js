// What the servers of a fleet share: names, tokens, the admin API, records and webhooks.
import assert from 'node:assert/strict';
import { mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { after, describe, test } from 'node:test';

import {
  count, gameModule, keyFlags, pair, receiver, secretFile, serveAdmin, serveTally, tokenFor,
  webhookFlags,
} from '../server/support.js';
import {
  Process, VOLLEYD, agree, folder, reached, stopAll, until, volley, volleyd,
} from '../support/processes.js';
import {
  acquainted, advertsSpread, begin, download, finish, join, journaled, onlyResult, playOn,
  startFleet, startRedis, tokensSpent, total,
} from './support.js';

after(stopAll);

const SHORT = ['--settings', '{"ticks":40}'];
const statusOf = async (server, ...call) => (await server.admin(...call)).status;

describe('a fleet', { concurrency: 4 }, () => {
  test('has players who dial different servers at once meet', async () => {
    const { servers } = await startFleet(2);
    const names = ['a', 'fête {1}', '}x', 'a:b'];
    await Promise.all(names.map((name) =>
      agree(...servers.map((server) => server.bot(name, ...SHORT)))));
    await until(() => total(servers, 'ended') === names.length);
    assert.equal(total(servers, 'started'), names.length);

    // The name is free again, wherever it is asked for.
    await agree(...pair(servers[1], 'a', ...SHORT));
    await until(() => total(servers, 'ended') === names.length + 1);
    assert.equal((await servers[0].ask('results')).length, names.length + 1);
  });

  test('places a match where there is room, and a client where its game is played', async () => {
    const redis = await startRedis();
    const [full, roomy] = [await join(redis, ['--max-matches', 1]), await join(redis)];
    const older = await serveAdmin(
      ['--game', gameModule('tally-1'), '--fleet', redis.url, '--busy-percent', 100]);
    await acquainted([full, roomy, older]);
    await advertsSpread(redis);
    assert.equal((await full.create('first')).address, full.address);
    const { address, url } = await full.create('second');
    assert.deepEqual([address, url], [roomy.address, roomy.url.replace('http', 'ws')]);
    await roomy.event('recovered');

    await agree(...pair(full, 'third', ...SHORT));
    await roomy.event('ended', ({ match }) => match === 'third');
    await agree(...[1, 2].map(() => volley('bot', '--connect', full.address, '--match', 'old',
      '--json', '--game', gameModule('tally-1'), ...SHORT)));
    assert.equal((await older.event('ended')).version, 1);
  });

  test('takes a token once, on whichever server, and through a kill', async () => {
    const { redis, servers } = await startFleet(3, keyFlags);
    const [first, second, third] = servers;
    const tokens =
      [tokenFor('m', 0, 'ada'), tokenFor('m', 1, 'bo'), tokenFor('m', 'spectator', 'cy')];
    const withToken = (server, token) => server.bot('m', '--token', token, '--progress');
    await first.create('m');
    const bots = [withToken(second, tokens[0]), withToken(third, tokens[1])];
    await reached(bots[0], 30);
    await volley('bot', '--connect', second.address, '--match', 'm', '--game', gameModule(),
      '--token', tokens[2], '--spectate', '--ticks', 1).output();
    await withToken(third, tokens[0]).fails(1, /already used/);

    await playOn(bots);
    await Promise.all([journaled(first), tokensSpent(redis, tokens.length)]);
    await first.stop();
    await playOn(bots, 1);
    await second.bot('m', '--token', tokens[2], '--spectate').fails(1, /already used/);
    await finish(second, bots);
    const late = await join(redis, keyFlags());
    await withToken(late, tokens[1]).fails(1, /already used/);
    assert.equal(count(late, 'joined'), 0);
  });

  test('answers the admin API for all, on any server', async () => {
    const { servers: [first, second] } = await startFleet(2);
    const body = '{"name":"m","settings":{"id":5000000000000001}}';
    const answers = await Promise.all([first, second].map((server) =>
      server.admin('matches', 'POST', body)));
    assert.deepEqual(answers.map(({ status }) => status).sort(), [201, 409]);
    const [owner, other] = answers[0].ok ? [first, second] : [second, first];
    assert.match(await (await other.admin('matches')).text(), /"id":5000000000000001/);

    const bots = pair(other, 'm', '--corrupt-at', 20);
    await other.passes('m', 60);
    const [here, there] = [await owner.ask('matches/m'), await other.ask('matches/m')];
    assert.deepEqual(Object.keys(there).sort(), Object.keys(here).sort());
    assert.deepEqual([there.address, there.instance], [owner.address, here.instance]);
    await until(() => count(owner, 'bundle') === 2);

    const ended = await other.ask('matches/m', 'DELETE');
    const [{ hash }] = await agree(...bots);
    assert.deepEqual([ended.phase, ended.outcome, ended.hash], ['over', 'abandoned', hash]);
    assert.deepEqual(await other.ask('matches'), []);
    await until(async () => (await other.ask('bundles')).length === 2);
    await owner.stop();

    const { replay, cursor } = await onlyResult(other, 'm');
    assert.deepEqual(await other.ask(`results?after=${cursor}`), []);
    assert.deepEqual(await other.ask('replays'), [replay]);
    assert.deepEqual(await other.ask(`replays?after=${replay}`), []);
    const [name] = await other.ask('bundles?limit=1');
    const copy = `${folder()}/${name}`;
    mkdirSync(copy);
    for (const file of ['bundle.json', 'match.vrp', 'client.evidence']) {
      writeFileSync(`${copy}/${file}`, await download(other, `bundles/${name}/${file}`));
    }
    assert.match(await volley('desync', '--game', gameModule(), copy).output(1), /tally/);
    for (const path of ['matches/none', `matches/${'x'.repeat(200)}`, 'replays/none.vrp',
      `bundles/${name}/none`, `bundles/${name}`]) {
      assert.equal(await statusOf(other, path), 404, path);
    }
  });

  test('lists more matches than one request to Redis carries', async () => {
    const { servers } = await startFleet(2, () => ['--max-matches', 200]);
    const names = Array.from({ length: 230 }, (_, index) => `m${index}`);
    await Promise.all(servers.map(async (server, half) => {
      for (const name of names.filter((_, index) => index % 2 === half)) await server.create(name);
    }));
    assert.deepEqual((await servers[0].ask('matches')).map(({ name }) => name).sort(),
      names.sort());
  });

  test('ends a match whose server is dead, and forgets its replay in time', async () => {
    const { redis, servers: [first, second] } = await startFleet(2, () => ['--fleet-keep', 1]);
    const bots = await begin(first);
    await Promise.all([first, ...bots].map((each) => each.stop()));
    const ended = await until(async () => {
      const response = await second.admin('matches/m', 'DELETE');
      return response.status !== 503 && response.json();
    });
    assert.equal(ended.outcome, 'abandoned');
    await until(async () => (await second.ask('replays')).length === 0);
    const sizeOf = (table) => redis.ask('zcard', `volley:{default}:${table}`);
    await until(() => sizeOf('leases') === '1' && sizeOf('index') === '1');
    assert.deepEqual(redis.ask('keys', '*').split('\n').map((key) => key.split(':')[2]).sort(),
      ['adverts', 'expiries', 'index', 'leases', 'ledger', 'matches', 'results', 'webhooks']);
  });

  test('sends the webhooks that a dead server owed, and no others', async () => {
    const hooks = await receiver({ answer: ({ type }) => (type === 'player.joined' ? 204 : 500) });
    const { redis, servers: [first] } =
      await startFleet(2, () => webhookFlags(`http://127.0.0.1:${hooks.port}`));
    await agree(...pair(first, 'm', ...SHORT));
    const { hash } = await first.event('ended');
    const owed = () =>
      redis.ask('zrange', 'volley:{default}:webhooks', 0, -1).match(/(?<="type":")[a-z.]+/g) ?? [];
    await until(() => owed().length === 4 && !owed().includes('player.joined'));
    await first.stop();
    hooks.answer = () => 204;
    await until(() => hooks.taken.length >= 6 && owed().length === 0);
    assert.deepEqual(hooks.taken.map(({ type }) => type).sort(), ['match.ended', 'match.started',
      'player.joined', 'player.joined', 'player.left', 'player.left']);
    assert.equal((await hooks.took('match.ended')).data.hash, hash);
  });
});

describe('the options of a fleet', { concurrency: true }, () => {
  test('take a password and a database, in the address or in a file', async () => {
    const redis = await startRedis('--requirepass', 'p+ss@w/rd é');
    const login = `redis://:p+ss%40w%2Frd%20%C3%A9@localhost:${redis.port}`;
    const [first, second, apart, wrong] = await Promise.all([['--fleet', `${login}/3`],
      ['--fleet-file', secretFile(`\ufeff${login.replace('//:', '//default:')}/3\r`)],
      ['--fleet', login], ['--fleet', `redis://:hunter2@127.0.0.1:${redis.port}`],
    ].map((flags) => serveTally(flags)));
    await acquainted([first, second]);
    await apart.event('fleet_up');
    assert.equal(await apart.metric('fleet_peers'), 0);
    assert.match((await wrong.event('fleet_down')).message, /WRONGPASS/);
    assert.doesNotMatch(wrong.stdout + first.stdout, /hunter2|p\+ss/);
  });

  test('say what is advertised', async () => {
    const redis = await startRedis();
    const advertised = async (...flags) => {
      const server = await join(redis, flags);
      const { address, url } = await server.event('fleet_up');
      return `${address} ${url}`.replace(server.port, 'UDP').replace(server.httpPort, 'TCP');
    };
    assert.equal(await advertised('--advertise', 'a.example'), 'a.example:UDP ws://a.example:TCP/');
    assert.equal(
      await advertised('--advertise', 'a.example:7', '--advertise-url', 'wss://b.example/x/'),
      'a.example:7 wss://b.example/x/');
  });

  test("follow the machine's address, on a server that is bound to all", async () => {
    const network = new Process('unshare', ['--map-root-user', '--net', 'sh', '-c', `
      ip link set lo up && ip link add outward type veth peer name far
      ip link set far up && ip link set outward up && ip address add 192.0.2.1/24 dev outward
      exec redis-server --save '' --bind 127.0.0.1`], { cwd: folder() });
    await until(() => network.stdout.includes('Ready to accept'), 'a network of its own');
    const enter = ['--target', network.child.pid, '--user', '--net', '--preserve-credentials'];
    const inside = (...command) => new Process('nsenter', [...enter, ...command]);
    const server = inside(VOLLEYD, '--bind', '0.0.0.0', '--fleet', 'redis://127.0.0.1');
    await server.event('fleet_up');
    const advertises = (address) => until(async () =>
      (await inside('redis-cli', 'hvals', 'volley:{default}:adverts').output()).includes(address));
    await advertises('"192.0.2.1:7777"');
    await inside('ip', 'address', 'flush', 'outward').output();
    await inside('ip', 'address', 'add', '198.51.100.2/24', 'dev', 'outward').output();
    await server.event('address_changed', ({ url }) => url === 'ws://198.51.100.2:7780/');
    await advertises('"198.51.100.2:7777"');
  });

  test('leave no folder behind on a server without --data', async () => {
    const temporary = folder();
    const server = await join(await startRedis(), [], { TMPDIR: temporary });
    assert.equal(readdirSync(temporary).length, 1);
    await server.stop('SIGTERM');
    await until(() => readdirSync(temporary).length === 0);
  });

  test('are refused with the reason', () => Promise.all([
    [['--fleet', '127.0.0.1:1'], /--fleet: .*redis:\/\//],
    [['--fleet', 'redis://127.0.0.1:1', '--fleet-name', 'a}b'], /--fleet-name: .*letters/],
    [['--fleet-name', 'a'], /need --fleet/],
    [['--fleet', 'redis://127.0.0.1:70000'], /wrong port/],
    [['--fleet', 'redis://127.0.0.1:1/one'], /number of a database/],
    [['--fleet', 'redis://:100%@127.0.0.1:1'], /%XX/],
    [['--fleet', 'redis://:a%00b@127.0.0.1:1'], /%XX/],
    [['--fleet', 'redis://'], /no host/],
    [['--fleet', 'redis://127.0.0.1:1', '--fleet-file', 'f'], /either/],
    [['--advertise', 'a.example'], /need --fleet/],
    [['--fleet', 'redis://127.0.0.1:1', '--advertise', 'ws://a.example'], /HOST:PORT/],
    [['--fleet', 'redis://127.0.0.1:1', '--advertise-url', 'a.example'], /ws:\/\//],
  ].map(([flags, reason]) => volleyd(flags).fails(2, reason))));
});

// What an operator relies on: configuration, tokens, HTTP, stopping, crashing and strangers.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import {
  existsSync, readFileSync, renameSync, statSync, symlinkSync, writeFileSync,
} from 'node:fs';
import { get } from 'node:http';
import { after, describe, test } from 'node:test';

import { mintToken } from '../support/mint-token.js';
import {
  BUILD, FREE_PORTS, Process, VOLLEYD, agree, folder, lastingPort, listening, reached, serve,
  shortPack, stopAll, until, volley, volleyd,
} from '../support/processes.js';
import { count, filesIn, fillDisk, freeDisk, pair, serveAdmin } from './support.js';

after(stopAll);

const replays = (data) => filesIn(data, '.vrp');

// With the default pack and a random seed, bots could lose before a test is done with their match.
const ENDLESS = ['--pack', shortPack(30_000)];

describe('volleyd', { concurrency: true }, () => {
  test('takes flags before variables before the file, and names what is wrong', async () => {
    const files = folder({
      good: '\uFEFF{"pack": "embers"}\r\n', typo: '{"prot": 1}', type: '{"grace": "long"}',
      twice: '{"grace": 1, "grace": 2}',
    });
    const packOf = async (args, env) =>
      (await volleyd(['--config', `${files}/good`, ...args], env).event('listening')).pack;
    assert.equal(await packOf([]), 'embers');
    assert.equal(await packOf([], { VOLLEY_PACK: 'destroids' }), 'destroids');
    assert.equal(await packOf(['--pack', 'aurora'], { VOLLEY_PACK: 'destroids' }), 'aurora');
    await volleyd(['--config', `${files}/typo`]).fails(2, /prot/);
    await volleyd(['--config', `${files}/type`]).fails(2, /grace/);
    await volleyd(['--config', `${files}/twice`]).fails(2, /"grace" appears twice/);
    await volleyd([], { VOLLEY_DEADLINE: '99' }).fails(2, /VOLLEY_DEADLINE/);
  });

  test('refuses to start on a port or a folder in use, or with a broken pack', async () => {
    const data = folder();
    const server = await serve('--data', data);
    assert.equal(server.lines[0].event, 'listening');
    await server.event('warning', (line) => /open/.test(line.message));
    await volleyd(['--port', server.port]).fails(1, /--port: cannot listen/);
    await volleyd(['--http-port', server.httpPort]).fails(1, /--http-port: cannot listen/);
    await volleyd(['--data', data]).fails(1, /another server/);
    const pack = shortPack(10);
    writeFileSync(`${pack}/main.bs`, '(defn main [] (fier))');
    await volleyd(['--pack', pack]).fails(1, /main\.bs:1:16.*`fire`/);
    await volleyd(['--health-check', '--http-port', server.httpPort]).output();
    await server.stop();
    await volleyd(['--health-check', '--http-port', server.httpPort]).fails(1, /no healthy/);
  });

  test('admits true tokens only, and shows a watcher nothing that takes a seat', async () => {
    const keyFile = `${folder()}/key`;
    await volley('token', '--new-key', '--key-file', keyFile).output();
    const key = readFileSync(keyFile, 'utf8').trim();
    const server = await serveAdmin(['--key-file', keyFile, ...ENDLESS]);
    const expires = Math.round(Date.now() / 1e3) + 600;
    const claims = { match: 'm', seat: 1, player: 'two', expires };
    const second = mintToken(key, claims);
    const first = (await volley('token', '--key-file', keyFile, '--match', 'm', '--seat', 0,
      '--player', 'one').output()).trim();

    const [tap, seen] = [createSocket('udp4').unref(), []];
    let client;
    tap.on('message', (bytes, { port }) => {
      seen.push(bytes);
      if (port !== server.port) client = port;
      tap.send(bytes, port === server.port ? client : server.port, '127.0.0.1');
    });
    await once(tap.bind(0, '127.0.0.1'), 'listening');
    const bots = [server.bot('m', '--token', first, '--progress'), volley('bot', '--match', 'm',
      '--connect', `127.0.0.1:${tap.address().port}`, '--token', second, '--json')];
    await server.event('started');

    const [open, secret] = second.split(/\.(?=[^.]*$)/);
    const stolen = `${open}.${randomBytes(32).toString('base64url')}`;
    const altered = `${mintToken(key, { ...claims, seat: 0 }).split('.', 2).join('.')}.${secret}`;
    await server.bot('m').fails(1, /needs a token/);
    await server.bot('m', '--token', second).fails(1, /already used/);
    await server.bot('m', '--token', stolen).fails(1, /not valid/);
    await server.bot('m', '--token', altered).fails(1, /not valid/);
    await server.bot('other', '--token', mintToken(key, claims)).fails(1, /another match/);
    await server.bot('m', '--token', mintToken(key, { ...claims, expires: 5 })).fails(1, /expired/);
    await reached(bots[0], 300);
    await server.ask('matches/m', 'DELETE');
    await agree(...bots);
    for (const hidden of [secret, Buffer.from(secret, 'base64url'), 'shooter']) {
      assert.ok(!Buffer.concat(seen).includes(hidden));
    }
    assert.ok(![key, secret].some((text) => server.stdout.includes(text)));
    assert.equal(await server.metric('refusals_total{reason="token_invalid"}'), 2);
  });

  test('spends a token only on a join that succeeds', async () => {
    const key = 'ab'.repeat(32);
    const server = await serveAdmin(['--key-file', `${folder({ key })}/key`, '--max-matches', 1,
      '--min-players', 1, ...ENDLESS]);
    const [first, second] = ['a', 'b'].map((match) => mintToken(key,
      { match, seat: 0, player: 'p', expires: Math.round(Date.now() / 1e3) + 600 }));
    const player = server.bot('a', '--token', first);
    await server.event('started');
    await server.bot('b', '--token', second).fails(1, /no room/);
    await player.stop('SIGTERM');
    await until(async () => (await fetch(`${server.url}readyz`)).ok);
    await server.bot('b', '--token', second, '--ticks', 30).output();
  });

  test('serves health, metrics, its own files only, and the admin API', async () => {
    const data = folder();
    const secrets = folder({ admin: '\uFEFFhunter2\r\n', key: 'ab'.repeat(32) });
    const root = folder({ 'index.html': 'hello' });
    symlinkSync(`${secrets}/key`, `${root}/link`);
    const server = await serve('--data', data, '--web-root', root, '--admin-secret-file',
      `${secrets}/admin`, '--key-file', `${secrets}/key`, '--max-matches', 1, ...ENDLESS,
      '--busy-percent', 100);
    const admin = (path, method = 'GET', body = undefined, secret = 'hunter2') =>
      fetch(`${server.url}admin/${path}`, {
        method, body: body && JSON.stringify(body), headers: { authorization: `Bearer ${secret}` },
      });
    const json = async (...call) => (await admin(...call)).json();
    const status = async (path) => (await once(get({
      host: '127.0.0.1', port: server.httpPort, path, agent: false }), 'response'))[0].statusCode;

    for (const path of ['/healthz', '/readyz', '/?a=1']) assert.equal(await status(path), 200);
    for (const path of ['/link', '/../../etc/passwd', '/%2e%2e/%2e%2e/etc/passwd']) {
      assert.ok(await status(path) >= 400, path);
    }
    assert.equal((await fetch(`${(await serve()).url}admin/matches`)).status, 404);
    assert.equal((await admin('matches', 'GET', undefined, 'wrong')).status, 401);
    assert.equal((await admin('matches', 'POST', { name: 5 })).status, 400);
    assert.match((await json('matches', 'POST', { name: 'm', pack: 'nothing' })).error, /"pack"/);
    const past = { match: 'm', seat: 0, player: 'p', expires: 600 };
    assert.match((await json('tokens', 'POST', past)).error, /in the past/);
    assert.equal((await admin('tokens', 'POST', { match: 'x'.repeat(17000) })).status, 413);
    assert.equal((await admin('matches', 'POST', { name: 'a b' })).status, 201);
    assert.equal((await admin('matches', 'POST', { name: 'c' })).status, 503);
    assert.equal(await status('/readyz'), 503);

    const bots = await Promise.all([0, 1].map(async (seat) => server.bot('a b', '--corrupt-at',
      30 * seat, '--token',
      (await json('tokens', 'POST', { match: 'a b', seat, player: 'p' })).token)));
    await server.event('bundle');
    await server.event('resync');
    assert.equal((await json('matches'))[0].players, 2);
    assert.equal((await json('matches/a%20b')).seats[1].desyncs, 1);
    assert.ok(existsSync(`${data}/volley.db`));
    assert.equal((await admin('replays/volley.db')).status, 404);
    execFileSync('promtool', ['check', 'metrics'], {
      input: await (await fetch(`${server.url}metrics`)).text() });
    await admin('matches/a%20b', 'DELETE');
    const [{ hash }] = await agree(...bots);
    const [result] = await json('results');
    assert.deepEqual([result.outcome, result.hash], ['abandoned', hash]);
    assert.deepEqual(await json('replays'), [result.replay]);
    assert.match(await (await admin(`replays/${result.replay}`)).text(), /^VRP/);
    assert.equal((await json(`bundles/${(await json('bundles'))[0]}/bundle.json`)).seat, 1);
  });

  test('drains on a signal, and saves its matches at the limit or on a second', async () => {
    const args = ['--data', folder(), ...ENDLESS, '--port', await lastingPort()];
    let server = await serveAdmin(args);
    const bots = pair(server, 'm');
    await reached(bots[0], 30);
    server.child.kill('SIGTERM');
    await server.event('draining');
    await server.bot('new').fails(1, /shutting down/);
    assert.equal(await server.stop('SIGTERM'), 0);
    for (const drain of [1, 600]) {
      server = await serveAdmin([...args, '--drain', drain]);
      await until(() => count(server, 'rejoined') >= 2);
      server.child.kill('SIGTERM');
      await server.event('draining');
      if (drain === 600) await server.ask('matches/m', 'DELETE');
      await server.output();
      assert.equal(server.lines.at(-1).matches_saved, drain === 1 ? 1 : 0);
    }
    await agree(...bots);
  });

  test('loses no match to kill -9 at 20 random moments', async () => {
    const data = folder();
    const port = await lastingPort();
    const args = ['--data', data, ...ENDLESS, '--hash-logs', '--port', port];
    let server = await serveAdmin(args);
    const matches = ['a', 'b'].map((name) => pair(server, name));
    await Promise.all(matches.map(([bot]) => reached(bot, 30)));
    for (let kill = 0, seed = 7; kill < 20; kill++) {
      seed = (seed * 48271) % 2147483647;
      // One kill in four comes while the matches are still being resumed.
      if (kill % 4 !== 3) {
        await server.event(kill === 0 ? 'started' : 'rejoined');
        const enough = await server.metric('ticks_total') + seed % 100;
        await until(async () => await server.metric('ticks_total') >= enough);
      }
      await server.stop();
      server = await serveAdmin(args);
    }
    await until(() => count(server, 'rejoined') >= 4);
    for (const name of ['a', 'b']) await server.ask(`matches/${name}`, 'DELETE');
    const results = await Promise.all(matches.map((bots) => agree(...bots)));
    assert.ok(results.flat().every((bot) => bot.desyncs === 0));
    assert.equal(await server.stop('SIGTERM'), 0);
    assert.equal(replays(data).length, 2);
    for (const name of replays(data)) {
      await volley('replay', 'verify', `${data}/${name}`).output();
      const { hash } = await volley('replay', 'state', `${data}/${name}`).result();
      assert.ok(results.some(([bot]) => bot.hash === hash));
    }
  });

  test('plays on with a full disk, and prunes the oldest data', async () => {
    const data = folder({ 'match-old.vrp': randomBytes(2 << 20), 'notes.txt': 'mine' });
    const server = await listening(new Process('prlimit', ['--fsize=1000', VOLLEYD, ...FREE_PORTS,
      '--data', data, '--data-limit-mb', 1, '--pack', shortPack(300)]));
    await agree(...pair(server, 'm'));
    await server.event('disk_error');
    assert.ok(await server.metric('disk_errors_total') > 0);
    await until(() => !existsSync(`${data}/match-old.vrp`));
    assert.ok(existsSync(`${data}/notes.txt`));
    assert.ok(statSync(`${data}/${replays(data)[0]}`).size <= 1000);
    await volley('replay', 'verify', `${data}/${replays(data)[0]}`).output();
  });

  test('leaves no gap in a replay when the disk is full for a while', async () => {
    const data = folder();
    const server = await serveAdmin(['--data', data, ...ENDLESS]);
    const bots = pair(server, 'm');
    await reached(bots[0], 30);
    fillDisk(server);
    await until(async () => await server.metric('disk_errors_total') > 1);
    freeDisk(server);
    await server.ask('matches/m', 'DELETE');
    const [{ confirmed_tick: ticks }] = await agree(...bots);
    await server.stop('SIGTERM');
    assert.match(await volley('replay', 'verify', `${data}/${replays(data)[0]}`).output(),
      new RegExp(`all ${ticks} ticks agree`));
  });

  test('keeps a match that it cannot resume, for a later start', async () => {
    const data = folder();
    const first = await serveAdmin(['--data', data, ...ENDLESS]);
    pair(first, 'm');
    await first.passes('m', 70);
    await first.stop();
    const replay = `${data}/${replays(data)[0]}`;
    renameSync(replay, `${data}/aside`);
    const second = await serve('--data', data);
    await second.event('not_recovered');
    await second.stop();
    renameSync(`${data}/aside`, replay);
    await (await serve('--data', data)).event('recovered');
  });

  test('goes on while nobody reads its log', async () => {
    const server = await serveAdmin(['--max-matches', 1900, '--busy-percent', 100]);
    server.child.stdout.pause();
    const names = Array.from({ length: 800 }, (_, i) => `${i}`.padEnd(64, '-'));
    for (const name of names) {
      await server.create(name);
      await server.ask(`matches/${name}`, 'DELETE');
    }
    server.child.stdout.resume();
    await server.event('ended', (line) => line.match === names.at(-1));
  });

  test('refuses new matches when busy, and finishes those with runaway scripts', async () => {
    const pack = shortPack(10);
    writeFileSync(`${pack}/main.bs`,
      '(defn main [] (repeat 300 (repeat 3 (fork (forever (atan2 1 2)))) (wait 1)))');
    const server = await serve('--pack', pack, '--busy-percent', 1);
    const bots = pair(server, 'm');
    await server.event('joined');
    await server.bot('new').fails(1, /no room for another match/);
    assert.equal((await agree(...bots))[0].outcome, 'victory');
  });

  test('plays on, in bounded memory, among junk and idle connections', async () => {
    const server = await serveAdmin(['--pack', shortPack(600), '--deadline', 30]);
    const bots = pair(server, 'm', '--window', 120);
    await reached(bots[0], 30);
    const before = await server.metric('resident_memory_bytes');
    const told = await new Process(`${BUILD}/tests/transport/stranger`, [server.port]).result();
    assert.deepEqual(told.refusals, [0, 1, 2], 'cut short, another protocol, other rules');
    assert.ok(told.idle_connected <= 64 && told.received < 2 * told.sent, JSON.stringify(told));
    await until(async () => await server.metric('dropped_datagrams_total') > 1000);
    const grown = await server.metric('resident_memory_bytes') - before;
    assert.ok(grown < 8e6 || process.env.ASAN_OPTIONS, `it grew by ${grown}`);
    for (const bot of await agree(...bots)) assert.equal(bot.outcome, 'victory');
    assert.equal(count(server, 'desync'), 0);
    await until(async () => await server.metric('refusals_total{reason="timeout"}') > 0);
  });
});

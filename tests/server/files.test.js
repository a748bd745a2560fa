// The files that a server reads, sends and writes, when they are secret, damaged or refused.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import {
  existsSync, mkdirSync, readFileSync, readdirSync, renameSync, rmSync, symlinkSync, writeFileSync,
} from 'node:fs';
import { createServer } from 'node:net';
import { basename } from 'node:path';
import { after, describe, test } from 'node:test';

import {
  FREE_PORTS, Process, VOLLEYD, agree, folder, lastingPort, reached, serve, shortPack, stopAll,
  until, volley, volleyd,
} from '../support/processes.js';
import {
  ADMIN_SECRET, KEY, WEBHOOK_SECRET, count, filesIn, fillDisk, freeDisk, gameModule, isReady,
  keyFlags, pair, receiver, serveAdmin, serveTally, tokenFor,
} from './support.js';

after(stopAll);

const append = (path, text) => writeFileSync(path, text, { flag: 'a' });
const listed = (output) =>
  [...output.matchAll(/^ +\d+ {2}(?!bytes in all)(.*)$/gm)].map((m) => m[1]);

describe('a pack', { concurrency: true }, () => {
  test('is the files that its game asks for, which `volley check` lists', async () => {
    const pack = shortPack(30);
    mkdirSync(`${pack}/lib`);
    writeFileSync(`${pack}/lib/used.bs`, '(def used 1)');
    writeFileSync(`${pack}/unused.bs`, '(def unused-marker 1)');
    writeFileSync(`${pack}/key`, KEY);
    append(`${pack}/main.bs`, '(import "lib/used.bs")');
    assert.deepEqual(listed(await volley('check', pack).output()),
      ['game.json', 'lib/used.bs', 'main.bs']);

    const data = folder();
    const server = await serveAdmin(['--pack', pack, '--key-file', `${pack}/key`, '--data', data,
      '--min-players', 1]);
    await server.bot('m', '--token', tokenFor('m', 0, 'p')).output();
    await server.stop('SIGTERM');
    const replay = readFileSync(`${data}/${filesIn(data, '.vrp')[0]}`);
    assert.deepEqual(['(def used', 'unused-marker', KEY].map((text) => replay.includes(text)),
      [true, false, false]);
  });

  test('cannot ask for a secret, a hidden file or one outside its folder', async () => {
    const outside = folder({ 'x.bs': '(def x 1)' });
    for (const name of ['.hidden.bs', `${outside}/x.bs`, `../${basename(outside)}/x.bs`]) {
      const pack = shortPack(30);
      writeFileSync(`${pack}/.hidden.bs`, '(def x 1)');
      append(`${pack}/main.bs`, `(import "${name}")`);
      await volley('check', pack).fails(1, /no such file/);
    }
    const pack = shortPack(30);
    append(`${pack}/main.bs`, `; ${KEY.toUpperCase()}`);
    const keys = folder({ key: KEY, other: 'f'.repeat(64) });
    await volleyd(['--pack', pack, ...['other', 'key', 'other']
      .flatMap((name) => ['--key-file', `${keys}/${name}`])]).fails(1, /main\.bs: .*secrets/);
  });

  test('of a game that does not say leaves out all that is the server\'s own', async () => {
    const pack = folder({
      'level.txt': 'the-level', key: KEY, admin: ADMIN_SECRET, hook: WEBHOOK_SECRET,
      'copy of key': `KEY=${KEY}\r\n`, '.env': 'hid',
      'config.json': '{"min-players": 1, "grace": 77}',
    });
    symlinkSync(`${pack}/admin`, `${pack}/link`);
    const hooks = await receiver();
    const server = new Process('sh', ['-c', 'exec "$@" >server.log', 'sh', VOLLEYD, ...FREE_PORTS,
      '--game', gameModule(), '--pack', '.', '--watch', '--data', 'data', '--config', 'config.json',
      '--key-file', 'key', '--admin-secret-file', 'admin', '--web-root', '.',
      '--webhook', `http://127.0.0.1:${hooks.port}`, '--webhook-secret-file', 'hook'],
    { cwd: pack });
    const logged = (event) => (existsSync(`${pack}/server.log`)
      ? readFileSync(`${pack}/server.log`, 'utf8').split('\n').slice(0, -1) : [])
      .map((line) => JSON.parse(line)).filter((line) => line.event === event);
    const { port, http_port: httpPort } = await until(() => logged('listening')[0]);
    await volley('bot', '--game', gameModule(), '--connect', `127.0.0.1:${port}`, '--match', 'm',
      '--token', tokenFor('m', 0, 'p'), '--ticks', 90).output();

    append(`${pack}/level.txt`, '!');
    await until(() => logged('pack_changed').length > 0);
    assert.deepEqual(logged('pack_changed').map((line) => line.files), [['level.txt']]);
    writeFileSync(`${pack}/.new`, ADMIN_SECRET);
    renameSync(`${pack}/.new`, `${pack}/notes`);
    await until(() => logged('files_withheld').at(-1).files.includes('notes'));
    assert.deepEqual(logged('files_withheld')[0].files.filter((name) => name !== 'data').sort(),
      ['admin', 'config.json', 'copy of key', 'hook', 'key', 'link', 'server.log']);
    const [replay] = filesIn(`${pack}/data`, '.vrp');
    const status = async (name) => (await fetch(`http://127.0.0.1:${httpPort}/${name}`)).status;
    assert.equal(await status('level.txt'), 200);
    for (const name of ['key', 'link', 'hook', 'config.json', 'server.log', `data/${replay}`]) {
      assert.equal(await status(name), 404, name);
    }
    await server.stop('SIGTERM');
    const stored = readFileSync(`${pack}/data/${replay}`);
    assert.ok(stored.includes('the-level'));
    for (const text of [KEY, ADMIN_SECRET, 'whsec_', 'grace', '.env', 'server.log', 'lock']) {
      assert.ok(!stored.includes(text), text);
    }
  });

  test('that does not load without a withheld file says so', async () => {
    const pack = folder({ 'level.txt': KEY, other: '' });
    await volleyd(['--game', gameModule(), '--pack', pack, ...keyFlags()])
      .fails(1, /no level\.txt.*level\.txt is withheld/s);
  });

  test('of a game that does not say has limits', async () => {
    const nested = folder({ 'level.txt': '' });
    mkdirSync(`${nested}/${'a/'.repeat(300)}`, { recursive: true });
    const many = Object.fromEntries(Array.from({ length: 257 }, (_, i) => [i, '']));
    for (const [pack, pattern] of [
      [nested, /at most 256 folders/],
      [folder(many), /at most 256 files/],
      [folder({ a: Buffer.alloc(1 << 25), b: Buffer.alloc((1 << 25) + 1) }), /67108864 bytes/],
      [folder({ ['n'.repeat(129)]: '' }), /at most 128 bytes/],
    ]) await volley('check', '--game', gameModule(), pack).fails(1, pattern);
  });

  test('fails `volley check` for a kind that game.json leaves out', async () => {
    const pack = folder({
      'game.json': '{"kinds": {"orb": {}}, "playlist": [{"run": "main"}]}',
      'main.bs': '(defn main [] (fire :kind :orb) (wait 9000) (fire :kind :ghost))',
    });
    await volley('check', pack).fails(1, /ghost/);
  });

  test('under --watch gives a changed game.json to new matches, and says so', async () => {
    const [pack, other] = [shortPack(9000), shortPack(9000)];
    const server = await serveAdmin(['--pack', other, '--pack', pack, '--watch',
      '--min-players', 1]);
    await server.create('other', { pack: basename(other) });
    await Promise.all(['m', 'other'].map((name) => reached(server.bot(name, '--progress'), 2)));
    writeFileSync(`${pack}/game.json`, '{"playlist": [{"run": "brief", "rest_ticks": 0}]}');
    append(`${pack}/main.bs`, '(defn brief [] (wait 5))');
    await server.event('warning', (line) => /game\.json.*keeps its own/.test(line.message));
    assert.equal((await server.bot('new').result()).outcome, 'victory');
    await server.event('reloaded', (line) => line.match === 'm');
    assert.equal(count(server, 'reloaded', (line) => line.match === 'other'), 0);
  });
});

describe('the data folder', { concurrency: true }, () => {
  test('keeps a damaged replay, and the log says what was lost', async () => {
    const data = folder();
    const args = ['--data', data, '--port', await lastingPort()];
    const first = await serveTally(args);
    const bots = pair(first, 'm');
    await first.passes('m', 300);
    await first.stop();
    const [name] = filesIn(data, '.vrp');
    const damaged = readFileSync(`${data}/${name}`);
    damaged[damaged.length >> 2] ^= 0xff;
    writeFileSync(`${data}/${name}`, damaged);

    const second = await serveTally(args);
    const report = await second.event('replay_damaged');
    assert.ok(report.lost_ticks > report.tick && report.tick + report.lost_ticks >= 270,
      JSON.stringify(report));
    assert.ok(report.lost_bytes > damaged.length / 2);
    assert.deepEqual(readFileSync(`${data}/${report.kept}`), damaged);
    assert.equal((await second.event('recovered')).tick, report.tick);
    await second.endOnceRejoined('m');
    await agree(...bots);
    await second.stop('SIGTERM');
    await volley('replay', 'verify', '--game', gameModule(), `${data}/${name}`).output();
  });

  test('gets its bundle, result and hash log once a full disk has room again', async () => {
    const data = folder();
    const server = await serveTally(['--data', data, '--hash-logs']);
    await server.create('m', { settings: { ticks: 150 } });
    fillDisk(server);
    const bots = [server.bot('m'), server.bot('m', '--corrupt-at', 30)];
    await server.event('evidence');
    const [{ confirmed_tick: ticks }] = await agree(...bots);
    assert.equal((await server.ask('results')).length, 1);
    await until(async () => await server.metric('matches') === 0);
    assert.equal(count(server, 'bundle'), 0);

    freeDisk(server);
    const { path } = await server.event('bundle');
    assert.ok(existsSync(`${path}/server.state`));
    await until(() => isReady(server));
    await server.stop();
    const log = readFileSync(`${data}/${filesIn(data, '.jsonl')[0]}`, 'utf8').trim().split('\n');
    assert.deepEqual(log.slice(1).map((line) => JSON.parse(line).tick),
      Array.from({ length: ticks }, (_, i) => i + 1));
    assert.equal((await (await serveTally(['--data', data])).ask('results'))[0].desyncs, 1);
  });

  test('gets a bundle that the disk refused after its replay was written', async () => {
    const [data, hold] = [folder(), `${folder({ hold: '' })}/hold`];
    const server = await serveTally(['--data', data, '--min-players', 1], { TALLY_HOLD: hold });
    await server.create('m', { settings: { rerun: 'slowly', ticks: 90 } });
    const bot = server.bot('m', '--corrupt-at', 20);
    await server.event('evidence');
    await bot.output();
    await server.ask('results');
    fillDisk(server);
    rmSync(hold);
    await server.event('disk_error', (line) => /desync-/.test(line.message));
    freeDisk(server);
    assert.ok(existsSync(`${(await server.event('bundle')).path}/server.state`));
  });

  test('is rid of what a kill left half written, and of nothing else', async () => {
    const data = folder({ '.123-456789.tmp': '', 'mine.tmp': '' });
    mkdirSync(`${data}/partial-desync-1`);
    await serve('--data', data);
    assert.deepEqual(readdirSync(data).filter((name) => !name.startsWith('volley.db')).sort(),
      ['lock', 'mine.tmp']);
  });

  test('is listed in pages', async () => {
    const names = Array.from({ length: 2500 }, (_, i) => `match-${`${i}`.padStart(4, 0)}.vrp`);
    const data = folder(Object.fromEntries([...names, 'match-0.jsonl'].map((name) => [name, ''])));
    const server = await serveAdmin(['--data', data]);
    const pages = [await server.ask('replays?after=')];
    while (pages.at(-1).length > 0) {
      pages.push(await server.ask(`replays?after=${pages.at(-1).at(-1)}`));
    }
    assert.deepEqual(pages.map((page) => page.length), [1000, 1000, 500, 0]);
    assert.deepEqual(pages.flat(), names);
    assert.deepEqual(await server.ask('replays?limit=2'), names.slice(0, 2));
    assert.deepEqual(await server.ask('replays'), names);
    assert.equal((await server.admin('replays?limit=1001')).status, 400);
  });
});

test('--health-check gives up on a server that does not answer', async () => {
  const silent = createServer((socket) => socket.unref()).unref();
  await once(silent.listen(0, '127.0.0.1'), 'listening');
  const began = Date.now();
  await volleyd(['--health-check', '--bind', 'localhost', '--http-port', silent.address().port])
    .fails(1, /no answer within 3000 ms/);
  assert.ok(Date.now() - began < 25_000, 'it waited for the library\'s own half minute');
});

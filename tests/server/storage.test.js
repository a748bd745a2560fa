// A lone server's records: where they are kept, and what is left of them after a fault of its own.
import assert from 'node:assert/strict';
import { existsSync, readFileSync, readdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { after, describe, test } from 'node:test';

import { begin, finish, mended, playOn } from '../fleet/support.js';
import { agree, folder, lastingPort, stopAll, until } from '../support/processes.js';
import {
  awaitResult, botsWith, count, endMatches, fillDisk, freeDisk, isReady, keyFlags, of, pair,
  receiver, serveAdmin, serveTally, tokenFor, webhookFlags,
} from './support.js';

after(stopAll);

const PAGE_SIZE = 4096;

const dataOf = async (server) => (await server.event('listening')).data;
const filesUnder = (path) => readdirSync(path, { recursive: true })
  .map((name) => `${path}/${name}`).filter((file) => statSync(file).isFile());

function childrenOf(pid) {
  const read = (path) => (existsSync(path) ? readFileSync(path, 'utf8') : '');
  return readdirSync(`/proc/${pid}/task`)
    .flatMap((task) => read(`/proc/${pid}/task/${task}/children`).match(/\d+/g) ?? []).map(Number);
}

describe('without --data, a server', { concurrency: true }, () => {
  test('keeps used tokens, results and owed webhooks, apart for each port', async () => {
    const [env, port] = [{ XDG_STATE_HOME: folder() }, await lastingPort()];
    const hooks = await receiver({ answer: () => 503 });
    const args = [...keyFlags(), '--port', port, ...webhookFlags(`http://127.0.0.1:${hooks.port}`)];
    const first = await serveTally(args, env);
    const tokens = [tokenFor('m', 0, 'ada'), tokenFor('m', 1, 'bo')];
    await first.create('m', { settings: { ticks: 30 } });
    await agree(...botsWith(first, 'm', tokens));
    const result = await awaitResult(first, 'm');
    await first.stop();

    hooks.answer = () => 204;
    const second = await serveTally(args, env);
    await Promise.all(botsWith(second, 'm', tokens, '--ticks', 30)
      .map((bot) => bot.fails(1, /already used/)));
    assert.deepEqual(await second.ask('results'), [result]);
    assert.equal((await hooks.took('match.ended')).data.instance, result.instance);
    assert.equal(await dataOf(second), `${env.XDG_STATE_HOME}/volley/${port}`);
    const neighbour = await serveTally(['--port', await lastingPort()], env);
    assert.deepEqual(await neighbour.ask('results'), []);
  });

  test('uses ~/.local/state by default, and lets no other user read its records', async () => {
    const [home, port] = [folder(), await lastingPort()];
    const server = await serveTally(['--port', port], { HOME: home, XDG_STATE_HOME: undefined });
    const data = await dataOf(server);
    assert.equal(data, `${home}/.local/state/volley/${port}`);
    await server.create('m');
    const records = filesUnder(data).filter((file) => file.includes('volley.db'));
    assert.deepEqual(new Set(records.map((file) => statSync(file).mode & 0o077)), new Set([0]));
  });

  for (const signal of ['SIGKILL', 'SIGTERM', 'SIGSEGV']) {
    test(`leaves nothing behind after a ${signal}, with --no-data or a free port`, async () => {
      const env = { TMPDIR: folder(), XDG_STATE_HOME: folder() };
      await Promise.all([['--no-data', '--port', await lastingPort()], []].map(async (args) => {
        const server = await serveTally([...args, '--drain', 0], env);
        const bots = await begin(server);
        assert.ok((await dataOf(server)).startsWith(env.TMPDIR));
        await server.stop(signal);
        await Promise.all(bots.map((bot) => bot.stop()));
      }));
      await until(() => readdirSync(env.TMPDIR).length === 0, 'the folders to go');
      assert.deepEqual(readdirSync(env.XDG_STATE_HOME), []);
    });
  }
});

describe('a match that was set up', { concurrency: true }, () => {
  test('has one result through a SIGTERM with --drain 0', async () => {
    const hooks = await receiver();
    const args = ['--data', folder(), '--drain', 0,
      ...webhookFlags(`http://127.0.0.1:${hooks.port}`)];
    const first = await serveTally(args);
    const { instance } = await first.create('m', { settings: { ticks: 30 } });
    assert.equal(await first.stop('SIGTERM'), 0);
    const second = await serveTally(args);
    await agree(...pair(second, 'm', '--ticks', 60));
    const result = await awaitResult(second, 'm', ({ outcome }) => outcome === 'victory');
    assert.equal(result.instance, instance);
    await hooks.took('match.ended', ({ outcome }) => outcome === 'victory');
    assert.equal(hooks.taken.filter(({ type }) => type === 'match.ended').length, 1);
  });

  test('stays ended once a drain has ended it', async () => {
    const args = ['--data', folder()];
    const first = await serveTally(args);
    const { instance } = await first.create('m');
    assert.equal(await first.stop('SIGTERM'), 0);
    const second = await serveTally(args);
    assert.equal((await awaitResult(second, 'm')).instance, instance);
    assert.deepEqual(await second.ask('matches'), []);
  });

  test('is refused on a full disk, and is taken and kept once there is room', async () => {
    const args = ['--data', folder()];
    const first = await serveTally(args);
    fillDisk(first);
    assert.equal((await first.admin('matches', 'POST', { name: 'm' })).status, 503);
    await first.event('disk_error');
    assert.equal(await isReady(first), false);
    freeDisk(first);
    await mended([first]);
    const { instance } = await first.create('m');
    await first.stop();

    const second = await serveTally(args);
    await second.event('recovered');
    assert.deepEqual((await second.ask('matches')).map((match) => match.instance), [instance]);
    assert.deepEqual(await second.ask('results'), []);
  });
});

describe('for a full disk, a server', { concurrency: true }, () => {
  test('waits with its exit until a victory is stored', async () => {
    const args = ['--data', folder()];
    const first = await serveTally(args);
    await first.create('m', { settings: { ticks: 60 } });
    fillDisk(first);
    const [{ hash }] = await agree(...pair(first, 'm'));
    first.child.kill('SIGTERM');
    await first.event('draining');
    const errors = await first.metric('disk_errors_total');
    await until(async () => await first.metric('disk_errors_total') > errors + 3);
    assert.equal(count(first, 'stopping'), 0);
    freeDisk(first);
    await first.output();
    const result = await awaitResult(await serveTally(args), 'm');
    assert.deepEqual([result.outcome, result.hash], ['victory', hash]);
  });

  test('starts on it after a kill, and serves its results', async () => {
    const args = ['--data', folder()];
    const first = await serveAdmin(args);
    await endMatches(first, ['m']);
    const result = await awaitResult(first, 'm');
    await first.stop();
    const second = await serveAdmin(args, {}, ['prlimit', '--fsize=1000']);
    assert.deepEqual(await second.ask('results'), [result]);
  });

  test('reserves room for its records, but not in a temporary folder', async () => {
    const [temporary, lasting] = [await serveTally([]), await serveTally(['--data', folder()])];
    const reserved = async (server) =>
      512 * statSync(`${await dataOf(server)}/volley.db-wal`).blocks >= 16 << 20;
    await until(() => reserved(lasting), 'room to be reserved');
    await endMatches(temporary, ['m']);
    assert.equal(await reserved(temporary), false);
  });
});

describe('a server repairs', { concurrency: true }, () => {
  /** Stores 200 results, has `damage` change the files that hold the 100th, and starts again. */
  async function restartDamaged(damage) {
    const data = folder();
    const args = ['--data', data, '--max-matches', 1000];
    const first = await serveTally(args);
    await endMatches(first, Array.from({ length: 200 }, (_, i) => `match-${i}-`));
    const stored = await first.ask('results?after=0');
    assert.equal(stored.length, 200);
    await first.stop('SIGTERM');
    const mark = `"instance":"${stored[100].instance}"`;
    const damaged = filesUnder(data).filter((file) => readFileSync(file).includes(mark))
      .map((file) => {
        const bytes = readFileSync(file);
        damage(bytes, mark);
        writeFileSync(file, bytes);
        return bytes;
      });
    assert.equal(damaged.length, 1);

    const server = await serveTally(args);
    const served = await server.ask('results?after=0');
    await server.event('database_damaged');
    assert.ok(filesUnder(data).some((file) => readFileSync(file).equals(damaged[0])));
    await mended([server]);
    await endMatches(server, ['later']);
    await awaitResult(server, 'later');
    const later = await server.ask(`results?after=${stored.at(-1).cursor}`);
    assert.deepEqual(later.map(({ match }) => match), ['later']);
    return { stored, served };
  }

  test('a zeroed page among its results, and serves the rest', async () => {
    const { stored, served } = await restartDamaged((bytes, mark) => {
      for (let at; (at = bytes.indexOf(mark)) >= 0;) {
        bytes.fill(0, at - (at % PAGE_SIZE), at - (at % PAGE_SIZE) + PAGE_SIZE);
      }
    });
    assert.ok(served.length >= 175 && served.length < 200, `it serves ${served.length}`);
    assert.deepEqual(served, stored.filter(({ match }) => served.some(of(match))));
  });

  test('a database whose first page is zeroed, and takes matches again', () =>
    restartDamaged((bytes) => bytes.fill(0, 0, PAGE_SIZE)));

  test('a data folder that was deleted while it ran', async () => {
    const data = `${folder()}/data`;
    const args = ['--data', data, '--port', await lastingPort()];
    const first = await serveTally(args);
    await endMatches(first, ['before']);
    const bots = await begin(first);
    rmSync(data, { recursive: true, maxRetries: 5 });
    await playOn(bots);
    await until(async () => existsSync(data) && await isReady(first), 'a new data folder');
    const { instance } = await first.create('waiting');
    await first.ask('matches/m', 'DELETE');
    const [{ hash }] = await agree(...bots);
    await awaitResult(first, 'm');
    await first.stop();

    const second = await serveTally(args);
    assert.equal((await awaitResult(second, 'm')).hash, hash);
    await awaitResult(second, 'before');
    assert.equal((await second.event('recovered')).instance, instance);
  });

  test('a helper process that was killed while idle', async () => {
    const server = await serveTally(['--data', folder(), '--min-players', 1]);
    for (const [round, name] of ['a', 'b'].entries()) {
      for (const pid of childrenOf(server.child.pid)) process.kill(pid, 'SIGKILL');
      await server.bot(name, '--corrupt-at', 20, '--ticks', 120).output();
      await until(() => count(server, 'bundle') > round);
    }
    for (const { path, message } of server.lines.filter(({ event }) => event === 'bundle')) {
      assert.ok(existsSync(`${path}/server.state`), message);
    }
  });

  test('a helper process that was killed while it ran a match again', async () => {
    const hold = `${folder({ hold: '' })}/hold`;
    const args = ['--data', folder(), '--port', await lastingPort()];
    const first = await serveTally(args);
    await first.create('m', { settings: { rerun: 'slowly' } });
    const bots = pair(first, 'm');
    await first.passes('m', 70);
    await first.stop();

    const second = await serveTally(args, { TALLY_HOLD: hold });
    await until(() => readFileSync(hold, 'utf8'), 'the rerun to begin');
    const helpers = childrenOf(second.child.pid);
    for (const pid of [...helpers.flatMap(childrenOf), ...helpers]) process.kill(pid, 'SIGKILL');
    rmSync(hold);
    await until(() => count(second, 'recovered') + count(second, 'ended') > 0);
    assert.equal(count(second, 'ended'), 0);
    await playOn(bots, 1);
    await finish(second, bots);
  });
});

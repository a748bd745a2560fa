// The loop's thread touches no file, so a slow disk delays no tick. strace watches that thread.
import assert from 'node:assert/strict';
import { appendFileSync, readFileSync } from 'node:fs';
import { after, describe, test } from 'node:test';

import { acquainted, download, joinShooter, playOn, startRedis } from '../fleet/support.js';
import { agree, folder, lastingPort, shortPack, stopAll, until } from '../support/processes.js';
import {
  awaitResult, botsWith, count, keyFlags, mintPair, receiver, serveAdmin, webhookFlags,
} from './support.js';

after(stopAll);

// With -y, strace shows a descriptor's path as 7</path>. A call that names a file has "/path".
const TOUCHES_A_FILE = /^\w+\((\d+<\/|AT_FDCWD|")/;

// The C library reads this once, when `free` first shrinks another thread's heap.
const IS_THE_ALLOCATOR = /overcommit_memory/;

const data = () => ['--data', folder()];

/** Starts a server whose `fileCalls` are those of its loop, from the loop's first turn. */
async function serveTraced(args) {
  const path = `${folder()}/trace`;
  const server =
    await serveAdmin(args, {}, ['strace', '-D', '-y', '-o', path, '-e', '%file,%desc,%net']);
  server.fileCalls = () => {
    const calls = readFileSync(path, 'utf8').split('\n');
    const first = calls.findIndex((call) => /^epoll_p?wait/.test(call));
    assert.ok(calls.slice(0, first).some((call) => TOUCHES_A_FILE.test(call)), 'it saw no start');
    assert.ok(calls.slice(first).some((call) => call.includes('HTTP/1.1')), 'it saw no request');
    return calls.slice(first)
      .filter((call) => TOUCHES_A_FILE.test(call) && !IS_THE_ALLOCATOR.test(call));
  };
  return server;
}

async function browse(server) {
  for (const path of ['', 'big.wasm', 'missing', 'metrics', 'healthz', 'readyz', 'openapi.json']) {
    const response = await fetch(`${server.url}${path}`);
    assert.equal(response.status, path === 'missing' ? 404 : 200, path);
    await response.arrayBuffer();
  }
  await download(server, `replays/${(await server.ask('replays'))[0]}`);
  await download(server, `bundles/${(await server.ask('bundles'))[0]}/bundle.json`);
}

/** The traced server resumes a match of one that was killed, and then does all else that it can. */
async function exercise(start, startTraced) {
  const [pack, hooks] = [shortPack(30_000), await receiver()];
  const pages = folder({ 'index.html': '<p>Volley', 'big.wasm': Buffer.alloc(3 << 20) });
  const args = [...keyFlags(), '--pack', pack, '--watch', '--hash-logs', '--web-root', pages,
    '--busy-percent', 100, ...webhookFlags(`http://localhost:${hooks.port}/`)];
  const first = await start(args);
  await first.create('m');
  const bots = botsWith(first, 'm', await mintPair(first, 'm'));
  await playOn(bots);
  const server = await startTraced(args, first);
  await playOn(bots, 1);

  await server.create('new');
  const faulty = botsWith(server, 'new', await mintPair(server, 'new'), '--corrupt-at', 20);
  await until(() => count(server, 'bundle') > 0);
  appendFileSync(`${pack}/main.bs`, '(def changed 1)');
  await server.event('reloaded');
  for (const name of ['m', 'new']) await server.ask(`matches/${name}`, 'DELETE');
  await Promise.all([agree(...bots), ...faulty.map((bot) => bot.status)]);
  await awaitResult(server, 'new');
  await hooks.took('match.ended');
  await browse(server);
  assert.deepEqual(server.fileCalls(), []);
}

describe('no file is opened, read or written on the loop', { concurrency: true }, () => {
  test('of a lone server', async () => {
    const place = [...data(), '--port', await lastingPort()];
    await exercise((args) => serveAdmin([...args, ...place]), async (args, first) => {
      await first.stop();
      return serveTraced([...args, ...place]);
    });
  });

  test('of a server in a fleet', async () => {
    const redis = await startRedis();
    await exercise((args) => joinShooter(redis, [...args, ...data()]), async (args, first) => {
      const server = await serveTraced([...args, ...data(),
        '--fleet', `redis://localhost:${redis.port}`]);
      await acquainted([first, server]);
      await first.stop('SIGTERM');
      return server;
    });
  });
});

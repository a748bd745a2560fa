// Large packs: one copy on a server, and downloads only of what a client lacks.
import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import {
  copyFileSync, existsSync, readdirSync, rmSync, statSync, writeFileSync,
} from 'node:fs';
import { after, describe, test } from 'node:test';

import {
  acquainted, finish, joinShop, journaled, playOn, startRedis,
} from '../fleet/support.js';
import {
  folder, lastingPort, reached, stopAll, until, volley, volleyd,
} from '../support/processes.js';
import { awaitResult, filesIn, serveShop, shopModule } from './support.js';

after(stopAll);

const MAP_BYTES = 1_500_000;
const newPack = () => folder({ map: randomBytes(MAP_BYTES), 'rules é.txt': 'x' });
const verify = (path) => volley('replay', 'verify', '--game', shopModule(), path);
const play = (server, match, ...args) =>
  server.bot(match, '--seats', 1, '--settings', '{"steps":30}', ...args).result();

describe('a large pack', { concurrency: true }, () => {
  test('is downloaded once, and never by a client that ships it', async () => {
    const [pack, cache] = [newPack(), folder()];
    const server = await serveShop(['--pack', pack]);
    const downloaded = async (...args) =>
      (await play(server, randomBytes(4).toString('hex'), ...args)).downloaded_bytes;
    assert.equal(await downloaded('--no-cache', '--pack-folder', pack), 0);
    assert.equal(await downloaded('--cache', cache), MAP_BYTES + 1);
    assert.equal(await downloaded('--cache', cache), 0);

    const map = readdirSync(cache).find((name) => statSync(`${cache}/${name}`).size > 1);
    writeFileSync(`${cache}/${map}`, randomBytes(MAP_BYTES));
    assert.equal(await downloaded('--cache', cache, '--pack-folder', newPack()), MAP_BYTES);
    assert.equal(await downloaded('--cache', cache), 0);
  });

  test('is kept once, opens in the tools, is served whole, and goes with its replays', async () => {
    const [pack, data] = [newPack(), folder()];
    let server = await serveShop(['--pack', pack, '--data', data]);
    await Promise.all(['a', 'b'].map((match) => play(server, match, '--pack-folder', pack)));
    await server.bot('c', '--seats', 1, '--pack-folder', pack, '--corrupt-at', 20, '--ticks', 60)
      .output();
    const bundle = (await server.event('bundle')).path;
    const { replay } = await awaitResult(server, 'a');
    await awaitResult(server, 'c');
    assert.equal(readdirSync(`${data}/files`).length, 2);
    assert.ok(statSync(`${data}/${replay}`).size < 10_000);
    await verify(`${data}/${replay}`).output();
    await volley('desync', '--game', shopModule(), bundle).output(1);

    const copy = `${folder()}/copy.vrp`;
    copyFileSync(`${data}/${replay}`, copy);
    await verify(copy).fails(1, /lacks its pack's file 'map'/);
    const restart = async () => {
      await server.stop('SIGTERM');
      server = await serveShop(['--data', data]);
    };
    await restart();
    for (const path of [`replays/${replay}`, `bundles/${bundle.split('/').at(-1)}/match.vrp`]) {
      writeFileSync(copy, await server.download(path));
      await verify(copy).output();
    }

    for (const name of filesIn(data, '.vrp')) rmSync(`${data}/${name}`);
    await restart();
    await until(() => filesIn(data, '.files').length === 1);
    assert.equal(readdirSync(`${data}/files`).length, 2);
    rmSync(bundle, { recursive: true });
    await restart();
    await until(() => readdirSync(`${data}/files`).length === 0);
  });

  test('that is damaged on the disk is written again for the next match', async () => {
    const [pack, data] = [newPack(), folder()];
    const playOnce = async (match) => {
      const server = await serveShop(['--pack', pack, '--data', data]);
      await play(server, match, '--pack-folder', pack);
      const { replay } = await awaitResult(server, match);
      await server.stop('SIGTERM');
      return `${data}/${replay}`;
    };
    const earlier = await playOnce('a');
    for (const name of readdirSync(`${data}/files`)) {
      const path = `${data}/files/${name}`;
      writeFileSync(path, Buffer.alloc(statSync(path).size));
    }
    await verify(earlier).fails(1, /lacks its pack's file/);
    for (const replay of [await playOnce('b'), earlier]) await verify(replay).output();
  });

  test("counts towards the folder's limit, and is pruned with the replay", async () => {
    const [pack, data] = [newPack(), folder()];
    const server = await serveShop(['--pack', pack, '--data', data]);
    await play(server, 'm', '--pack-folder', pack);
    const { replay } = await awaitResult(server, 'm');
    await server.stop('SIGTERM');
    await serveShop(['--data', data, '--data-limit-mb', 1]);
    await until(() => readdirSync(`${data}/files`).length === 0);
    assert.ok(!existsSync(`${data}/${replay}`));
  });

  test('is not held against finished replays while it is being played', async () => {
    const [pack, data] = [newPack(), folder()];
    const args = ['--pack', pack, '--data', data, '--data-limit-mb', 1];
    const server = await serveShop(args);
    await reached(server.bot('long', '--seats', 1, '--pack-folder', pack), 60);
    await play(server, 'm', '--pack-folder', pack);
    const { replay } = await awaitResult(server, 'm');
    await server.stop();
    const unlisted = `${data}/files/${'0'.repeat(64)}`;
    writeFileSync(unlisted, 'x');
    const next = await serveShop(args);
    await until(() => !existsSync(unlisted));
    await next.download(`replays/${replay}`);
    assert.ok(existsSync(`${data}/${replay}`));
  });

  test('comes back with its match after a kill, though the server now has another', async () => {
    const [pack, data] = [newPack(), folder()];
    const args = ['--pack', pack, '--data', data, '--port', await lastingPort()];
    const server = await serveShop(args);
    const bot = server.bot('m', '--seats', 1, '--pack-folder', pack);
    await server.passes('m', 70);
    await until(() => existsSync(`${data}/files`) && filesIn(`${data}/files`, '').length === 2);
    await server.stop();
    writeFileSync(`${pack}/map`, randomBytes(MAP_BYTES));
    const next = await serveShop(args);
    await playOn([bot], 1);
    await finish(next, [bot], 'm', ['--game', shopModule()]);
  });

  test('may have 64 MiB, and no byte more', async () => {
    const pack = folder({ map: Buffer.alloc(64 << 20, 7) });
    const server = await serveShop(['--pack', pack]);
    assert.equal((await play(server, 'm', '--no-cache')).downloaded_bytes, 64 << 20);
    writeFileSync(`${pack}/one more`, 'x');
    await volleyd(['--game', shopModule(), '--pack', pack]).fails(1, /at most 67108864 bytes/);
  });
});

test('once a match has begun, its players know of a server that lacks its pack', async () => {
  const [redis, pack] = [await startRedis(), folder({ rules: 'x' })];
  const [owner, other] = [await joinShop(redis, ['--pack', pack]), await joinShop(redis)];
  await acquainted([owner, other]);
  const bot = owner.bot('m', '--seats', 1);
  await reached(bot, 60);
  await journaled(owner);
  await owner.stop();
  await other.event('rejoined');
});

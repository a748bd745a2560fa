// What a server has stored of the `lua` game still opens after an upgrade has changed its version.
import assert from 'node:assert/strict';
import {
  chmodSync, copyFileSync, mkdirSync, readFileSync, readdirSync, utimesSync, writeFileSync,
} from 'node:fs';
import { after, describe, test } from 'node:test';

import { playOn } from '../fleet/support.js';
import { LUA, resultOf, wasmOf } from '../sandbox/games.js';
import { adminFlags, pair, serveAdmin, withAdmin } from '../server/support.js';
import {
  FREE_PORTS, Process, VOLLEYD, agree, folder, lastingPort, listening, reached, stopAll, volley,
} from '../support/processes.js';

after(stopAll);

const WASM = readFileSync(wasmOf(LUA));
const [section] = WebAssembly.Module.customSections(new WebAssembly.Module(WASM), 'volley');
const MANIFEST_START = Buffer.from(section, 0, 32);

/** A module or a wasm as another build has it, which is with another identity in its manifest. */
function rebuilt(bytes, number) {
  const copy = Buffer.from(bytes);
  copy[copy.indexOf(MANIFEST_START) + 1] ^= number;
  return copy;
}

const versionOfBuild = (number) =>
  Number((MANIFEST_START.readBigUInt64LE(1) ^ BigInt(number)) % (2n ** 31n - 1n)) + 1;

const pack = folder({
  'main.lua': 'local n = 0 return { step = function() n = n + 1 volley.set_score(n) end }',
});
const versionsOf = async (server) =>
  (await server.event('listening')).games.map(({ version }) => version);
const wasmFor = async (server, match) =>
  Buffer.from(await (await fetch(`${server.url}volley-web/lua.wasm?match=${match}`)).arrayBuffer());

describe('after an upgrade', { concurrency: 2 }, () => {
  test('a match is resumed, its page loads, its replay runs and its save goes on', async () => {
    const [tree, data] = [folder(), folder()];
    const oldModule = `${tree}/sim/lua/lua.so`;
    mkdirSync(`${tree}/sim/lua`, { recursive: true });
    copyFileSync(VOLLEYD, `${tree}/volleyd`);
    writeFileSync(oldModule, rebuilt(readFileSync(LUA), 1));
    writeFileSync(wasmOf(oldModule), rebuilt(WASM, 1));
    const args = ['--game', 'lua', '--pack', pack, '--data', data, '--port', await lastingPort(),
      '--busy-percent', 100, '--web-root', folder({ 'index.html': '' })];
    const old = withAdmin(
      await listening(new Process(`${tree}/volleyd`, [...FREE_PORTS, ...adminFlags(), ...args])));
    const [version] = await versionsOf(old);
    const bots = pair(old, 'm', '--game', oldModule);
    await reached(bots[0], 40);
    await old.passes('m', 70);
    await old.stop();

    // A later Volley cannot call this module's own rules, so here it has none.
    const kept = `${data}/kept-games/lua-${version}.so`;
    writeFileSync(kept, readFileSync(kept, 'latin1').replaceAll('volley_game\0', 'volley_gone\0'),
      'latin1');
    const server = await serveAdmin(args);
    assert.ok((await server.event('recovered')).tick > 0);
    assert.ok((await wasmFor(server, 'm')).equals(rebuilt(WASM, 1)));
    const fresh = await server.create('fresh');
    assert.notEqual(fresh.version, version);
    assert.equal((await fetch(`${server.url}volley-web/lua.wasm?match=fresh`)).status, 404);
    await playOn(bots, 1);
    await server.ask('matches/m', 'DELETE');
    const [{ hash }] = await agree(...bots);
    const result = await resultOf(server, 'm');
    assert.equal(result.hash, hash);

    const [{ replay }] = await server.ask('results');
    const verify = (game) => volley('replay', 'verify', '--game', game, `${data}/${replay}`);
    await verify('lua').fails(1, new RegExp(`--game DATA/kept-games/lua-${version}\\.so`));
    assert.match(await verify(kept).output(), new RegExp(`all ${result.tick} ticks agree`));

    const save = Buffer.from(await (await server.admin(`saves/${result.instance}`)).arrayBuffer());
    await server.create('again', { save: save.toString('base64'), min_players: 1 });
    await reached(server.bot('again', '--game', kept, '--progress'), 1);
    await server.ask('matches/again', 'DELETE');
    const again = await resultOf(server, 'again');
    assert.equal(again.team_score, result.team_score + again.tick);
  });

  test('the last four versions are played, but no damaged or unsafe one', async () => {
    const data = folder();
    const pathOf = (number) => `${data}/kept-games/lua-${number}.so`;
    mkdirSync(`${data}/kept-games`);
    for (let number = 1; number <= 7; number++) {
      writeFileSync(pathOf(number), number === 7 ? 'damaged' : rebuilt(readFileSync(LUA), number));
      chmodSync(pathOf(number), number === 6 ? 0o666 : 0o644);
      utimesSync(pathOf(number), number, number);
    }
    const server =
      await serveAdmin(['--game', 'lua', '--pack', pack, '--data', data, '--busy-percent', 100]);
    const versions = await versionsOf(server);
    assert.deepEqual(versions, [2, 3, 4, 5, 0].map(versionOfBuild));
    await server.event('warning', ({ message }) => /lua-7\.so is not played/.test(message));
    await server.event('warning', ({ message }) => /lua-6\.so .*another user/.test(message));
    assert.equal(readdirSync(`${data}/kept-games`).length, 9);
  });
});

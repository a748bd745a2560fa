// The package for Linux works from wherever it is unpacked.
import assert from 'node:assert/strict';
import { cpSync, readdirSync } from 'node:fs';
import { basename } from 'node:path';
import { after, test } from 'node:test';

import { FREE_PORTS, Process, folder, listening, stopAll } from '../support/processes.js';
import { buildOwnClient, run } from './support.js';

after(stopAll);

// Unoptimised, and without the page and the window, which other tests cover.
const archive = await run('host/package/linux',
  [folder(), '-Doptimization=0', '-Dweb=disabled', '-Ddesktop=disabled']);
const unpacked = folder();
await run('tar', ['-xf', archive.trim(), '-C', unpacked]);
const PACKAGE = `${unpacked}/${basename(archive.trim(), '.tar.gz')}`;

test("a studio's module and client, built on the package, play on its server", async () => {
  const built = await buildOwnClient(PACKAGE);
  const loaded = await run('ldd', [`${built}/client`]);
  for (const name of ['volley-client', 'enet', 'sodium', 'cjson', 'z']) {
    const [, path] = new RegExp(`lib${name}\\.so\\S* => (.*)`).exec(loaded);
    assert.ok(path.startsWith(PACKAGE), loaded);
  }
  const game = ['--game', `${built}/gems.so`];
  const server = await listening(new Process(`${PACKAGE}/bin/volleyd`, [...FREE_PORTS, ...game]));
  const client = new Process(`${built}/client`, [server.address], { cwd: built });
  const bot = await new Process(`${PACKAGE}/bin/volley`, ['bot', ...game,
    '--connect', server.address, '--match', 'own', '--ticks', 120, '--json']).result();
  assert.equal((await client.output()).split(' ')[0], bot.hash);
});

test("its libraries find each other in any folder, as in Unity's Assets/Plugins", async () => {
  const plugins = `${folder()}/Assets/Plugins`;
  const names = readdirSync(`${PACKAGE}/lib`).filter((name) => name.includes('.so'));
  for (const name of names) {
    cpSync(`${PACKAGE}/lib/${name}`, `${plugins}/${name}`, { dereference: true });
  }
  const loaded = await run('ldd', [`${plugins}/libvolley-client.so`]);
  for (const name of ['enet', 'sodium', 'cjson', 'z']) {
    const [, path] = new RegExp(`lib${name}\\.so\\S* => (.*)`).exec(loaded);
    assert.ok(path.startsWith(plugins), loaded);
  }
});

// One replay of each of these matches gives the same hashes on x86-64, on aarch64, on Windows and
// in two browsers, each of which also rolls back.
import assert from 'node:assert/strict';
import { copyFileSync, cpSync, readFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { after, test } from 'node:test';

import { launchBrowser, serveFolder } from '../support/browser.js';
import { openFirefox, startCollector } from '../support/firefox.js';
import { BUILD, Process, folder, stopAll, until, volley } from '../support/processes.js';
import { startWine } from '../support/wine.js';
import { LUA, SWARM, assertInStep, buildGame, playMatch, serveGame, wasmOf } from './games.js';

const collector = await startCollector();
after(() => stopAll().then(collector.close));

const HAZARDS = ['nans', 'growth', 'jumps', 'loop_forever', 'recurse_forever', 'write_past_memory'];
const GAMES = ['crates', 'swarm'];

async function record(game, names, settingsOf) {
  const module = game === 'swarm' ? LUA : await buildGame(game);
  const server = await serveGame(module, ...game === 'swarm' ? SWARM : []);
  return Promise.all(names.map(async (name) =>
    ({ ...await playMatch(server, name, { settings: settingsOf(name) }), name, module })));
}

const matches = (await Promise.all([
  record('hazards', HAZARDS, (hazard) => ({ hazard })),
  ...GAMES.map((game) => record(game, [game], () => ({ ticks: 180 }))),
])).flat();

/** `run(module, options)` starts the runner. */
async function assertRunner(chosen, run) {
  for (const { name, module, replay, tick, hash } of chosen) {
    const runner = run(module, { input: readFileSync(replay) });
    assert.equal((await runner.output()).trim(), `${tick} ${hash}`, name);
  }
}

/** Builds the runner and the games for a target. Lua is left out, since it is slow to compile. */
async function assertTarget(target, runnerFlags, buildFlags, run) {
  const build = `${BUILD}/targets/${target}`;
  const chosen = matches.filter(({ name }) => name !== 'swarm');
  const built = new Map(chosen.map(({ module }) => [module, `${folder()}/game`]));
  await Promise.all([
    new Process('sim/cross-build', [build, 'targets-module-runner', ...runnerFlags,
      '-Dweb=disabled', '-Ddesktop=disabled', '--cross-file', `tests/targets/${target}.ini`]),
    ...[...built].map(([module, to]) => volley('build', '-o', to, wasmOf(module), ...buildFlags)),
  ].map((each) => each.output()));
  await assertRunner(chosen, (module, options) =>
    run(`${build}/tests/targets/module-runner`, built.get(module), options));
}

test('on x86-64', () => assertRunner(matches, (module, options) =>
  new Process(`${BUILD}/tests/targets/module-runner`, [module], options)));

// tests/targets/compare goes on with this build of the runner, and needs it optimized.
test('on aarch64', () => assertTarget('aarch64', ['-Doptimization=2', '-Dwerror=true'],
  ['--cc', 'aarch64-linux-gnu-gcc'],
  (runner, game, options) =>
    new Process('qemu-aarch64', ['-L', '/usr/aarch64-linux-gnu', runner, `${game}.so`], options)));

// The game and its hashes are in the DLL, so the runner is built the quickest way.
test('on Windows', async () => {
  const wine = await startWine(`${BUILD}/targets/wine`);
  try {
    await assertTarget('mingw', ['-Doptimization=0', '-Ddebug=false', '-Dwerror=false'],
      ['--windows', '--wasm-only'], (runner, game, options) =>
        wine.run(`${runner}.exe`, ['game.dll'], { ...options, cwd: dirname(game) }));
  } finally {
    await wine.close();
  }
});

// A replay's `step` throws at the first hash that differs from the server's. Then the page plays
// beside a native bot, for rollbacks across the growth of memory.
const PAGE = `<!doctype html><link rel="icon" href="data:,"><script type="module">
  import { loadGame } from './volley-web/index.js';
  const { browser, names, server } = JSON.parse(decodeURIComponent(location.hash.slice(1)));
  const report = { name: browser, replays: [] };
  try {
    for (const name of names) {
      const bytes = await (await fetch(name + '.vrp')).arrayBuffer();
      const replay = (await loadGame(name + '.wasm')).openReplay(bytes);
      for (const start of [0, 30]) {
        replay.seek(start);
        while (replay.status.tick < replay.status.tickCount) replay.step();
      }
      report.replays.push([replay.status.tick, replay.status.message]);
      replay.close();
    }
    const input = (bytes, { tick }) => bytes.setUint8(0, tick);
    const game = await loadGame('growth.wasm');
    report.live = await game.connect({ server, match: browser, input }).ended;
  } catch (error) {
    report.error = error.message;
  }
  fetch('${collector.url}', { method: 'POST', mode: 'no-cors', body: JSON.stringify(report) });
</script>`;

/** `open(url)` starts a browser on the page. */
async function assertBrowser(browser, open) {
  const root = folder({ 'index.html': PAGE });
  cpSync(`${BUILD}/clients/web/volley-web`, `${root}/volley-web`, { recursive: true });
  for (const { name, module, replay } of matches) {
    copyFileSync(wasmOf(module), `${root}/${name}.wasm`);
    copyFileSync(replay, `${root}/${name}.vrp`);
  }
  const server = await serveGame(matches.find(({ name }) => name === 'growth').module);
  await server.create(browser, { settings: { hazard: 'growth' } });
  const bot = server.bot(browser);
  const site = await serveFolder(root);
  try {
    const task = { browser, names: matches.map(({ name }) => name), server: server.url };
    await open(`${site.url}#${encodeURIComponent(JSON.stringify(task))}`);
    const { error, replays, live } = await until(() => collector.reports[browser]);
    assert.equal(error, undefined);
    assert.deepEqual(replays, matches.map(({ tick, message = '' }) => [tick, message]));
    assert.equal(live.confirmedHash, (await assertInStep(server, browser, [bot])).hash);
    assert.ok(live.rollbacks > 0);
  } finally {
    site.close();
  }
}

test('in Chromium', async () => {
  const browser = await launchBrowser();
  try {
    await assertBrowser('chromium', browser.open);
  } finally {
    await browser.close(/one tick is left/);
  }
});

test('in Firefox', async () => {
  let firefox;
  try {
    await assertBrowser('firefox', (url) => (firefox = openFirefox(url, collector)));
  } finally {
    await firefox?.stop('SIGTERM');
  }
});

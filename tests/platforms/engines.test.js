// The bindings for C# and LÖVE: their samples play real matches, and their checks pass.
import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { readdirSync } from 'node:fs';
import { dirname } from 'node:path';
import { after, describe, test } from 'node:test';

import { scripted } from '../desync/games.js';
import { assertInStep, buildGame, serveGame } from '../sandbox/games.js';
import { serveShop, shopModule } from '../server/support.js';
import {
  BUILD, Process, folder, serveSeeded, shortPack, silentAddress, stopAll, until, volley,
} from '../support/processes.js';
import { assertLayouts } from './layouts.js';
import { buildGems, openScreen, run } from './support.js';

after(stopAll);

const gems = await buildGems();
const screen = await openScreen();
const env = {
  DISPLAY: screen.display,
  DOTNET_CLI_TELEMETRY_OPTOUT: '1',
  DOTNET_SYSTEM_GLOBALIZATION_INVARIANT: '1',
  LC_ALL: 'C.UTF-8',
  LD_LIBRARY_PATH: `${BUILD}:${dirname(gems)}`,
  SCRIPT: 'return function(value) return value + 7 end',
  XDG_DATA_HOME: folder(),
};

// With an empty folder for a source of packages, nothing is fetched.
let compiled;
async function dotnet(project, ...args) {
  await (compiled ??= run('dotnet', ['build', 'tests/platforms/csharp', '--nologo', '-c', 'Release',
    '--source', folder(), '--artifacts-path', `${BUILD}/csharp`, '--disable-build-servers'],
  { env }));
  const program = `${BUILD}/csharp/bin/${project}/release/${project}.dll`;
  return new Process('dotnet', [program, ...args], { env });
}

const sandboxed = `${folder()}/shop`;
await volley('build', '-o', sandboxed, 'tests/net/shop.c', '-DSHOP_MODULE').output();
const SHOPS = { native: shopModule(), sandboxed: `${sandboxed}.so` };

const ENGINES = {
  'C#': {
    player: 'C♯',
    sample: (...args) => dotnet('Sample', ...args),
    check: async (name, ...args) =>
      (await dotnet('Checks', name[0].toUpperCase() + name.slice(1), ...args)).output(),
  },
  'LÖVE': {
    player: 'LÖVE',
    sample: (...args) => new Process('love', ['clients/bindings/love', ...args], { env }),
    check: (...args) => run('love', ['tests/platforms/love', ...args], { env }),

    // The player's blue disc starts a third of the way across, and a key takes it to the left edge.
    press: () => run('xdotool', ['mousemove', 400, 360, 'keydown', 'Left'], { env }),
    watch: () => screen.shows('love-sample', (pixels) => pixels.some((colour, at) =>
      colour >> 16 < 90 && (colour & 0xFFFF) === 0xCCFF && at % 800 < 120 && at > 800 * 300)),
  },
};

for (const [name, engine] of Object.entries(ENGINES)) {
  describe(name, { concurrency: 2 }, () => {
    test('has the structs and enums of the C headers', async () =>
      assertLayouts(await engine.check('layouts'), 13));

    test('plays its sample beside a native bot to one hash, and reads the replay', async () => {
      const data = folder();
      const server = await serveSeeded('--game', gems, '--data', data);
      const { port } = await volley('relay', '--port', 0, '--connect', server.address)
        .event('listening');
      const sample = await engine.sample(`127.0.0.1:${port}`, 'mêlée', 6);
      await server.event('joined');
      await engine.press?.();
      const bot = server.bot('mêlée', '--game', gems);
      await engine.watch?.();
      const { confirmed_tick: tick, hash, outcome } = await bot.result();
      const [, taken, said] = await until(() => /^(\d+) gems; (.*)/m.exec(sample.stdout));
      assert.deepEqual([said, outcome], [`tick ${tick}, hash ${hash}`, 'victory']);
      await sample.stop();

      const replay = `${data}/${(await server.event('ended')).replay}`;
      await server.stop('SIGTERM');
      assert.equal(await engine.check('replays', replay),
        `mêlée ${engine.player} {"seconds":6} ${taken}\n`);
    });

    test('looks into a sandboxed game, and tampers with it, with no desync', async () => {
      const server = await serveGame(await buildGame('hazards'));
      await server.create('m', { settings: { hazard: 'growth' } });
      const checked = engine.check('sandboxes', server.module, server.badLink);
      await server.event('joined');
      const { hash } = await assertInStep(server, 'm', [server.bot('m')]);
      assert.equal(await checked, `one tick is left before tick 60\n${hash}\n`);
    });

    for (const [kind, module] of Object.entries(SHOPS)) {
      test(`plays a couch with commands, a large pack and saves, of ${kind} rules`, async () => {
        const map = randomBytes(200_000);
        const [pack, shipped, cache] = [{ map, tuning: 'x' }, { tuning: 'x' }, {}].map(folder);
        const server = Object.assign(await serveShop(['--pack', pack], module), { module });
        const checked = engine.check('couches', module, server.address, shipped, cache);
        await Promise.race([checked, server.event('joined')]);
        const bot = server.bot('m', '--pack-folder', pack);
        const { hash, replay } = await assertInStep(server, 'm', [bot]);
        assert.equal(await checked, `${hash}\n`);
        assert.equal(readdirSync(cache).length, 1);
        await engine.check('saves', module, replay, pack);
      });
    }

    test('keeps an error in a callback from unwinding through C', () => engine.check('errors'));

    test('loads a module with a Lua of its own, and is done with its file', () =>
      engine.check('isolation', scripted(`-L${BUILD}`, '-lvolley-core')));

    test("calls a script's function", () => engine.check('scripts', folder({
      'main.lua': `return { step = function() end, fail = function() error('no') end,
        echo = function(given) local player = volley.players[1]
          return { given = given, held = player.held, aim_x = player.aim_x } end }`,
    })));

    test('plays a pack of its own offline', () => engine.check('packs', shortPack(600)));

    test('gets past a dead address, and gives up the seat of a forgotten session', async () => {
      const server = await serveSeeded('--game', gems, '--min-players', 1);
      await engine.check('forget', `${await silentAddress()} ${server.address}`);
      await server.event('left');
    });
  });
}

test('C# allocates nothing in a frame, and survives a collection in each', async () => {
  const server = await serveSeeded('--game', gems, '--min-players', 1);
  await ENGINES['C#'].check('frames', server.address);
});

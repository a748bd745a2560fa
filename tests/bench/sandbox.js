// Sandboxed rules beside the same source built natively. sandbox.c does the measuring.
import { cpSync, readdirSync, renameSync, writeFileSync } from 'node:fs';

import { BUILD, Process, VOLLEY, folder } from '../support/processes.js';
import { benchProgram } from './programs.js';
import { count, table, times, us } from './table.js';

const TICK_US = 1e6 / 60;

/** @param {string} program @param {...string} args */
const run = async (program, ...args) => (await new Process(program, args).output()).trim();

/** @param {string} name */
const buildBoth = (name) => Promise.all(
  ['sandboxed', 'native'].map((kind) => run('tests/sandbox/games/build', BUILD, name, kind)));

async function buildShooter() {
  const place = folder({
    'game.c': `#include <volley/shooter.h>
      const volley_rules *volley_game(void) { return volley_shooter_rules(); }`,
  });
  const sources = readdirSync('sim/game').filter((name) => name.endsWith('.c'));
  await run(VOLLEY, 'build', '-o', `${place}/shooter`, `${place}/game.c`, '-I.', '-DNDEBUG',
    ...sources.map((name) => `sim/game/${name}`),
    ...['aurora', 'embers', 'destroids'].map((pack) => `${BUILD}/sim/packs/${pack}.c`));
  return [`${place}/shooter.so`, 'shooter'];
}

async function buildLua() {
  await run('sim/lua/build', VOLLEY, `${BUILD}/sources`, 'native');
  return [`${BUILD}/sim/lua/lua.so`, `${BUILD}/sources/lua-game/native.so`];
}

/** What `volley new --lua` writes, kept at 1,000 enemies and with ships that cannot be hurt. */
function crowdedStarfall() {
  const pack = folder();
  cpSync('examples/starfall', pack, { recursive: true });
  renameSync(`${pack}/main.lua`, `${pack}/starfall.lua`);
  writeFileSync(`${pack}/main.lua`, `
    local game, enemies, world = require 'starfall', require 'enemies', require 'world'
    local step = game.step
    function game.step(players)
      for _, ship in pairs(world.ships) do ship.safe_ticks = 2 end
      while #world.enemies < 1000 do enemies.spawn(math.random(2) == 1 and 'drone' or 'fighter') end
      step(players)
    end
    return game`);
  return pack;
}

/** @param {string} label @param {string[]} modules @param {string} pack */
async function row(label, modules, pack) {
  const figures = JSON.parse(await run(benchProgram('sandbox'), ...modules, pack));
  const { native, step, server, frame, copy } = figures;
  /** @param {number} time @param {number} steps */
  const cell = (time, steps = 1) => `${us(time)}, ${times(time, steps * native)}`;
  return [label, us(native), cell(step), cell(server), cell(frame, 9), cell(step + copy),
    ...[figures.memory_kb, figures.join_kb, figures.match_kb].map((size) => `${count(size)} kB`),
    count(Math.floor(TICK_US / server))];
}

export async function benchSandbox() {
  const [box2d, lua, shooter] =
    await Promise.all([buildBoth('crates'), buildLua(), buildShooter()]);
  const rows = [
    await row('Box2D', box2d, 'plain'),
    await row('Box2D, 8 MB of maps', box2d, 'maps'),
    await row('Lua, 400 shots and 8 coroutines', lua, 'tests/sandbox/games/swarm'),
    await row('Lua, Starfall with 1,000 enemies', lua, crowdedStarfall()),
    await row('our shooter', shooter, 'aurora'),
  ];
  const heads = ['game', 'a native step', 'a step', 'the server\'s tick', 'a client\'s frame',
    'a step and a whole copy', 'memory', 'a join', 'each further match',
    'matches a core'];
  return { sandbox: table(heads, rows) };
}

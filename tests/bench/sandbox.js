// Sandboxed rules beside the same source built natively. sandbox.c does the measuring.
import { readdirSync } from 'node:fs';

import { BUILD, Process, VOLLEY, folder } from '../support/processes.js';
import { benchProgram } from './programs.js';
import { count, table, times, us } from './table.js';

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

/** @param {string} label @param {string[]} modules @param {string} pack */
async function row(label, modules, pack) {
  const figures = JSON.parse(await run(benchProgram('sandbox'), ...modules, pack));
  const { native, step, server, frame, copy } = figures;
  /** @param {number} time @param {number} steps */
  const cell = (time, steps = 1) => `${us(time)}, ${times(time, steps * native)}`;
  return [label, us(native), cell(step), cell(server), cell(frame, 9), cell(step + copy),
    ...[figures.memory_kb, figures.join_kb, figures.match_kb].map((size) => `${count(size)} kB`)];
}

export async function benchSandbox() {
  const [box2d, lua, shooter] =
    await Promise.all([buildBoth('crates'), buildBoth('swarm'), buildShooter()]);
  const rows = [
    await row('Box2D', box2d, 'plain'),
    await row('Box2D, 8 MB of maps', box2d, 'maps'),
    await row('Lua', lua, 'plain'),
    await row('Lua, 8 MB of maps', lua, 'maps'),
    await row('our shooter', shooter, 'aurora'),
  ];
  const heads = ['game', 'a native step', 'a step', 'the server\'s tick', 'a client\'s frame',
    'a step and a whole copy', 'memory', 'a join', 'each further match'];
  return { sandbox: table(heads, rows) };
}

// Sandboxed rules beside the same source built natively. sandbox.c does the measuring.
import { execFileSync } from 'node:child_process';
import { readdirSync } from 'node:fs';

import { BUILD, VOLLEY, folder } from '../support/processes.js';
import { benchProgram } from './programs.js';
import { count, table, times, us } from './table.js';

/** @param {string} program @param {...string} args */
const run = (program, ...args) => execFileSync(program, args, { encoding: 'utf8' }).trim();

/** @param {string} name */
const buildBoth = (name) =>
  ['sandboxed', 'native'].map((kind) => run('tests/sandbox/games/build', BUILD, name, kind));

function buildShooter() {
  const place = folder({
    'game.c': `#include <volley/shooter.h>
      const volley_rules *volley_game(void) { return volley_shooter_rules(); }`,
  });
  const sources = readdirSync('sim/game').filter((name) => name.endsWith('.c'));
  run(VOLLEY, 'build', '-o', `${place}/shooter`, `${place}/game.c`, '-I.', '-DNDEBUG',
    ...sources.map((name) => `sim/game/${name}`),
    ...['aurora', 'embers', 'destroids'].map((pack) => `${BUILD}/sim/packs/${pack}.c`));
  return [`${place}/shooter.so`, 'shooter'];
}

/** @param {string} label @param {string[]} modules @param {string} pack */
function row(label, modules, pack) {
  const figures = JSON.parse(run(benchProgram('sandbox'), ...modules, pack));
  const { native, step, server, frame, copy } = figures;
  /** @param {number} time @param {number} steps */
  const cell = (time, steps = 1) => `${us(time)}, ${times(time, steps * native)}`;
  return [label, us(native), cell(step), cell(server), cell(frame, 9), cell(step + copy),
    ...[figures.memory_kb, figures.join_kb, figures.match_kb].map((size) => `${count(size)} kB`)];
}

export function benchSandbox() {
  const rows = Object.entries({ Box2D: 'crates', Lua: 'swarm' }).flatMap(([label, name]) => {
    const modules = buildBoth(name);
    return [row(label, modules, 'plain'), row(`${label}, 8 MB of maps`, modules, 'maps')];
  });
  const heads = ['game', 'a native step', 'a step', 'the server\'s tick', 'a client\'s frame',
    'a step and a whole copy', 'memory', 'a join', 'each further match'];
  return { sandbox: table(heads, [...rows, row('our shooter', buildShooter(), 'aurora')]) };
}

// The VM beside LuaJIT, beside the least that C can do, and beside itself.
import { execFileSync } from 'node:child_process';

import { BUILD, folder } from '../support/processes.js';
import { benchProgram } from './programs.js';
import { count, table, times, us } from './table.js';
import { bestOfTurns } from './turns.js';

const HERE = 'tests/bench';
const STYLES = {
  swarm_calls: 'a helper and a `def`',
  swarm_structs: 'structs, with a new one each turn',
  swarm_closures: 'closures',
  swarm_loops: 'a `while` and an inner `for`',
  swarm_mixed: 'neighbours that run different functions',
  swarm_alone: 'a `set!` of a global, which no batch can do',
};

/** @param {string} work @param {string} script */
const own = (work, script, emitters = 1) =>
  [benchProgram('vm'), work, `${HERE}/${script}.bs`, `${emitters}`];

/** Points of bullets and microseconds a tick. @param {string} script */
export function costByBullets(script) {
  const commands = [1, 2, 3, 5, 7, 10].map((emitters) => [emitters, own('tick', script, emitters)]);
  return Object.values(bestOfTurns(Object.fromEntries(commands)));
}

function measure() {
  const floor = `${folder()}/floor`;
  execFileSync('cc', ['-O3', '-march=native', '-ffp-contract=off', `${HERE}/floor.c`, '-lm', '-o',
    floor]);
  /** @type {Record<string, string[]>} */
  const commands =
    { floor: [floor], draw: [benchProgram('draw'), `${HERE}/field.bs`] };
  /** @param {string} work @param {string} script */
  const add = (work, script) => (commands[`${work} ${script}`] = own(work, script));
  for (const script of ['field', 'swarm']) {
    commands[`ffi ${script}`] = ['luajit', `${HERE}/peer_ffi.lua`, script];
    for (const work of ['tick', 'save', 'restore', 'rollback']) add(work, script);
    commands[`tables ${script}`] = ['luajit', `${HERE}/peer.lua`, script];
    commands[`tenfold ${script}`] = own('tick', script, 10);
    commands[`wasm ${script}`] =
      ['node', `${HERE}/wasm.js`, `${BUILD}/clients/web/pkg`, `${HERE}/${script}.bs`];
  }
  for (const script of Object.keys(STYLES)) add('tick', script);
  return bestOfTurns(commands);
}

export function benchVm() {
  const best = measure();
  /** @param {string} name */
  const time = (name) => best[name][1];
  /** @param {string} name */
  const cell = (name) => us(time(name));

  const ticks = ['field', 'swarm'].flatMap((script) => {
    const [[bullets, tick, bytes], tenfold] = [best[`tick ${script}`], best[`tenfold ${script}`]];
    /** @param {string} peer @param {string} name */
    const beside = (peer, name) => `${times(time(`${peer} ${script}`), tick)} times the speed of ${
      name}, ${us(time(`${peer} ${script}`))}`;
    return [
      [`\`${script}.bs\`, ${count(bullets)} bullets`, cell(`tick ${script}`),
        `**${beside('ffi', 'LuaJIT with FFI')}**`],
      ['the same', '', beside('tables', 'LuaJIT with tables')],
      ['the same in wasm, under Node', us(time(`wasm ${script}`)),
        `${times(time(`wasm ${script}`), tick)} times the native time`],
      [`${count(tenfold[0])} bullets`, us(tenfold[1]),
        `${times(tenfold[1], tick)} times the time, ${times(tenfold[2], bytes)} the memory`],
    ];
  });

  const styles = Object.entries(STYLES).map(([script, style]) =>
    [`\`${script}.bs\`: ${style}`, cell(`tick ${script}`),
      times(time(`tick ${script}`), time('tick swarm'))]);

  const [, floorTick, floorCopy, floorHash] = best.floor;
  const floor = floorCopy + 8 * (floorTick + floorCopy + floorHash);
  const states = ['field', 'swarm'].flatMap((script) => {
    /** @param {string} work */
    const inTicks = (work) =>
      `${times(time(`${work} ${script}`), time(`ffi ${script}`))} ticks of LuaJIT with FFI`;
    return [
      [`saving \`${script}.bs\``, cell(`save ${script}`), inTicks('save')],
      ['restoring it', cell(`restore ${script}`), inTicks('restore')],
      ['restoring, then 8 ticks and saves', cell(`rollback ${script}`), script === 'field'
        ? `${times(time('rollback field'), floor)} times \`floor.c\`, ${us(floor)}`
        : inTicks('rollback')],
    ];
  });
  states.push([`the draw list for ${count(best.draw[0])} bullets`, us(time('draw')),
    `${times(time('draw') * 60, 1e6)} of a frame at 60 Hz`]);

  return {
    ticks: table(['a tick of', 'Volley', 'ratio'], ticks),
    styles: table(['a tick of', 'Volley', 'times `swarm.bs`'], styles),
    states: table(['work', 'Volley', 'ratio'], states),
  };
}

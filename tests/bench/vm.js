// The VM beside LuaJIT, beside the least that C can do, and beside itself in wasm and at scale.
import { execFileSync } from 'node:child_process';

import { BUILD, folder } from '../support/processes.js';
import { row, times, us } from './table.js';

const HERE = 'tests/bench';
const TURNS = 15;

const numbers = (...command) =>
  execFileSync(command[0], command.slice(1), { encoding: 'utf8' }).trim().split(' ').map(Number);
const own = (work, name, scale = 1) =>
  [`${BUILD}/tests/bench/bench-vm`, work, `${HERE}/${name}.bs`, `${scale}`];

/** Runs the commands in turns. Each prints bullets, microseconds and bytes. */
function measure(commands) {
  const runs = Object.fromEntries(Object.keys(commands).map((name) => [name, []]));
  for (let turn = 0; turn < TURNS; turn++) {
    for (const [name, command] of Object.entries(commands)) runs[name].push(numbers(...command));
  }
  return (name, column = 1) =>
    runs[name].map((run) => run[column]).sort((a, b) => a - b)[TURNS >> 1];
}

/** Points of bullets and microseconds a tick. */
export function costByBullets(name) {
  const scales = [1, 2, 3, 5, 7, 10];
  const median = measure(Object.fromEntries(scales.map((n) => [n, own('tick', name, n)])));
  return scales.map((n) => [median(n, 0), median(n)]);
}

export function benchVm() {
  const floor = `${folder()}/floor`;
  execFileSync('cc', ['-O3', '-march=native', '-ffp-contract=off', `${HERE}/floor.c`, '-lm', '-o',
    floor]);
  const commands = {
    floor: [floor], rollback: own('rollback', 'field'), draw: own('draw', 'field'),
  };
  for (const name of ['field', 'swarm']) {
    commands[name] = own('tick', name);
    commands[`${name} lua`] = ['luajit', `${HERE}/peer.lua`, name];
    commands[`${name} x10`] = own('tick', name, 10);
    commands[`${name} wasm`] =
      ['node', `${HERE}/wasm.js`, `${BUILD}/clients/web/pkg`, `${HERE}/${name}.bs`];
  }
  const median = measure(commands);

  row('work', 'Volley', 'peer', 'ratio');
  row('---', '---', '---', '---');
  for (const name of ['field', 'swarm']) {
    const [time, lua, wasm, large] = ['', ' lua', ' wasm', ' x10'].map((n) => median(name + n));
    const memory = times(median(`${name} x10`, 2), median(name, 2));
    row(`a tick of \`${name}.bs\`, ${median(name, 0)} bullets`, us(time), `LuaJIT, ${us(lua)}`,
      `${times(lua, time)} times its speed`);
    if (name === 'field') {
      row('the same', us(time), `\`floor.c\`, ${us(median('floor'))}`,
        `${times(time, median('floor'))} times its time`);
    }
    row('the same in wasm, under Node', us(wasm), 'native', `${times(wasm, time)} times its time`);
    row(`${median(`${name} x10`, 0)} bullets`, us(large), 'a tenth as many',
      `${times(large, time)} times the time, ${memory} the memory`);
  }
  const least =
    median('floor', 2) + 8 * (median('floor') + median('floor', 2) + median('floor', 3));
  row('restore, then 8 ticks and snapshots, of `field.bs`', us(median('rollback')),
    `\`floor.c\`, ${us(least)}`, `${times(median('rollback'), least)} times its time`);
  row(`the draw list for ${median('draw', 0)} bullets`, us(median('draw')), 'a frame at 60 Hz',
    `${times(median('draw') * 60, 1e6)} of it`);
}

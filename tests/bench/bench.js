// Measures Volley beside its peers, in turns and in CPU time, and prints Markdown tables.
// Usage: BUILD_DIR=build node tests/bench/bench.js [vm] [net] [server]
import { execFileSync } from 'node:child_process';
import { readFileSync, readdirSync } from 'node:fs';
import { cpus } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';

import { BUILD, Process, folder, serve, stopAll, volley } from '../e2e/support.js';

const HERE = 'tests/bench';
const TURNS = 7;
const MATCHES = 300;

const numbers = (...command) =>
  execFileSync(command[0], command.slice(1), { encoding: 'utf8' }).trim().split(' ').map(Number);
const row = (...cells) => console.log(`| ${cells.join(' | ')} |`);
const us = (time) => `${time.toFixed(1)} µs`;
const times = (a, b) => (a / b).toFixed(2);

function benchVm() {
  const floor = `${folder()}/floor`;
  execFileSync('cc', ['-O3', '-march=native', '-ffp-contract=off', `${HERE}/floor.c`, '-lm', '-o',
    floor]);
  const own = (work, name, scale = '1') =>
    [`${BUILD}/tests/bench-vm`, work, `${HERE}/${name}.bs`, scale];
  const commands = {
    floor: [floor], rollback: own('rollback', 'field'), draw: own('draw', 'field'),
  };
  for (const name of ['field', 'swarm']) {
    commands[name] = own('tick', name);
    commands[`${name} lua`] = ['luajit', `${HERE}/peer.lua`, name];
    commands[`${name} x10`] = own('tick', name, '10');
    commands[`${name} wasm`] =
      ['node', `${HERE}/wasm.js`, `${BUILD}/clients/web/pkg`, `${HERE}/${name}.bs`];
  }
  const runs = Object.fromEntries(Object.keys(commands).map((name) => [name, []]));
  for (let turn = 0; turn < TURNS; turn++) {
    for (const [name, command] of Object.entries(commands)) runs[name].push(numbers(...command));
  }
  const median = (name, column = 1) =>
    runs[name].map((run) => run[column]).sort((a, b) => a - b)[TURNS >> 1];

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

const cpuUs = ({ pid }) => readdirSync(`/proc/${pid}/task`).reduce((sum, thread) =>
  sum + parseInt(readFileSync(`/proc/${pid}/task/${thread}/schedstat`, 'utf8')) / 1000, 0);

async function echoCost() {
  const echo = new Process(`${BUILD}/tests/bench-echo`, [2 * MATCHES]);
  const peers = new Process(echo.path, [2 * MATCHES, (await echo.event('listening')).port]);
  await sleep(3000);
  const before = cpuUs(echo.child);
  await sleep(10_000);
  const cost = (cpuUs(echo.child) - before) / (MATCHES * 600);
  await Promise.all([echo.stop(), peers.stop()]);
  return cost;
}

// The matches start together and run whole, so all are at the boss's peak at once.
async function benchServer() {
  const echoBefore = await echoCost();
  const data = folder();
  const server = await serve('--seed', 1, '--data', data, '--busy-percent', 100);
  const idle = await server.metric('resident_memory_bytes');
  const load = volley('load', '--connect', server.address, '--matches', MATCHES, '--seconds', 270,
    '--json');
  let peak = 0;
  const watcher = setInterval(async () => {
    peak = Math.max(peak, await server.metric('resident_memory_bytes'));
  }, 2000);
  const figures = await load.result();
  clearInterval(watcher);
  const cost = cpuUs(server.child) / (await server.metric('ticks_total'));
  await server.stop();
  const echo = (echoBefore + (await echoCost())) / 2;

  const replay = `${data}/${server.lines.find((line) => line.replay).replay}`;
  const verified = await volley('replay', 'verify', replay).output();
  row(`${MATCHES} matches of the default pack, journal on`, 'measured');
  row('---', '---');
  row('CPU for each match and tick',
    `${us(cost)}: ${times(cost, echo)} times a bare echo's ${us(echo)}`);
  row('memory for each match, at the peak', `${((peak - idle) / MATCHES / 1e6).toFixed(2)} MB`);
  row('lateness: median, 99th percentile, worst', ['median', '99', 'worst']
    .map((name) => `${figures[`lateness_${name}_ms`].toFixed(1)} ms`).join(', '));
  row('replaced inputs', `${figures.replaced_inputs} of ${2 * figures.ticks}`);
  row('`volley replay verify` on one of them', verified.trim());
}

const parts = {
  vm: benchVm,
  net: () => execFileSync(`${BUILD}/tests/bench-net`, { stdio: 'inherit' }),
  server: benchServer,
};
console.log(`${cpus()[0].model}, ${cpus().length} cores`);
try {
  for (const name of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(parts)) {
    console.log();
    if (!parts[name]) throw new Error(`there is no benchmark '${name}'; try vm, net or server`);
    await parts[name]();
  }
} finally {
  await stopAll();
}

// A real server under `volley load`, beside a bare ENet echo.
import assert from 'node:assert/strict';
import { readFileSync, readdirSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';

import {
  FREE_PORTS, Process, VOLLEY, VOLLEYD, folder, listening, until,
} from '../support/processes.js';
import { benchProgram } from './programs.js';
import { count, percent, table, times, us } from './table.js';

// The match that `volley load` records lasts this long, so such a ramp leaves matches at every
// stage of it. A shorter one would leave out the last boss's fullest phase.
const MATCH_SECONDS = 261;
const RAMP_SECONDS = Number(process.env.BENCH_RAMP_SECONDS ?? MATCH_SECONDS);
const HOLD_SECONDS = RAMP_SECONDS / 7;
const LOADS = [100, 150, 200, 300, 400];
const COMPARED_LOAD = 200;
const LATENESS_BOUNDS_MS = [2, 4, 8, 16];
const [SERVER_CORE, PEER_CORE] = [0, 1];
const IMAGE_ENV = { GLIBC_TUNABLES: 'glibc.malloc.hugetlb=1' };

/** @param {number} core @param {(string | number)[]} command */
const pinned = (core, ...command) =>
  new Process('taskset', ['-c', core, ...command], { env: IMAGE_ENV });

/** Of all its threads, with the kernel's share. @param {Process} running */
const cpuUs = ({ child: { pid } }) => readdirSync(`/proc/${pid}/task`).reduce((sum, thread) =>
  sum + parseInt(readFileSync(`/proc/${pid}/task/${thread}/schedstat`, 'utf8')) / 1000, 0);

async function echoCost() {
  const command = [benchProgram('echo'), 2 * COMPARED_LOAD];
  const echo = pinned(SERVER_CORE, ...command);
  const peers = pinned(PEER_CORE, ...command, (await echo.event('listening')).port);
  await sleep(3000);
  const before = cpuUs(echo);
  await sleep(10_000);
  const cost = (cpuUs(echo) - before) / (COMPARED_LOAD * 600);
  await Promise.all([echo.stop(), peers.stop()]);
  return cost;
}

/** What the server does while its load stays as it is. @param {any} server */
async function hold(server) {
  const names = ['ticks_total', 'tick_lateness_seconds_count',
    ...LATENESS_BOUNDS_MS.map((bound) => `tick_lateness_seconds_bucket{le="${bound / 1000}"}`)];
  const read = async () =>
    [cpuUs(server), ...await Promise.all(names.map((name) => server.metric(name)))];
  const before = await read();
  await sleep(HOLD_SECONDS * 1000);
  const [cpu, ticks, timed, ...within] = (await read()).map((now, index) => now - before[index]);
  return {
    cost: cpu / ticks,
    busy: cpu / HOLD_SECONDS / 1e6,
    onTime: within.map((number) => number / timed),
    bytes: await server.metric('resident_memory_bytes'),
  };
}

/**
 * Ramps up to the last of the loads, and steps down through the others: each step is the matches
 * of one `volley load`.
 * @param {number[]} loads
 */
async function measureLoads(loads) {
  const server = await listening(pinned(SERVER_CORE, VOLLEYD, ...FREE_PORTS, '--seed', 1,
    '--data', folder(), '--busy-percent', 100, '--max-matches', 1000));
  const idleBytes = await server.metric('resident_memory_bytes');
  const players = loads.map((matches, index) => pinned(PEER_CORE, VOLLEY, 'load',
    '--connect', server.address, '--matches', matches - (loads[index - 1] ?? 0),
    '--ramp', RAMP_SECONDS, '--seconds', 3600));
  await sleep(RAMP_SECONDS * 1000);

  const steps = [];
  for (const matches of [...loads].reverse()) {
    // A match that has just ended lingers, so the count can be a little high.
    await until(async () => await server.metric('matches') <= 1.1 * matches, `${matches} matches`);
    const step = await hold(server);
    steps.unshift({ ...step, matches, bytes: step.bytes - idleBytes });
    await players.pop()?.stop('SIGTERM');
  }
  if (RAMP_SECONDS === MATCH_SECONDS) {
    const seconds = (await server.event('ended')).tick / 60;
    assert.equal(Math.round(seconds), MATCH_SECONDS, 'the ramp must last as long as a match');
  }
  await server.stop();
  return steps;
}

export async function benchServer() {
  const echoBefore = await echoCost();
  const steps = await measureLoads(LOADS);
  const echo = Math.min(echoBefore, await echoCost());
  const fullest = steps[steps.length - 1];
  const { cost: own } = steps[LOADS.indexOf(COMPARED_LOAD)];

  return {
    server: table([`${COMPARED_LOAD} matches on a core`, 'CPU for a match and tick',
      'times the echo'],
    Object.entries({ Volley: own, 'a bare ENet echo': echo })
      .map(([name, cost]) => [name, us(cost), times(cost, echo)])),
    loads: `${table(['matches', 'of a core', 'CPU for a match and tick',
      ...LATENESS_BOUNDS_MS.map((bound) => `ticks within ${bound} ms`)],
    steps.map(({ matches, busy, cost, onTime }) =>
      [matches, percent(busy), us(cost), ...onTime.map((share) => percent(share, 1))]))
    }\nWith ${fullest.matches} matches, each takes ${
      count(fullest.bytes / fullest.matches / 1000)} kB of memory.\n`,
  };
}

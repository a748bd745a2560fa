// A real server under `volley load`: beside a bare ENet echo, and over each transport.
import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { readFileSync, readdirSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';

import { certificate } from '../server/http-support.js';
import { shopModule } from '../server/support.js';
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
const LOADS = [100, 200, 300, 400];
const COMPARED_LOAD = 200;
const LATENESS_BOUNDS_MS = [2, 4, 8, 16];
const TRANSPORT_LOAD = 50;
const [TRANSPORT_RAMP_SECONDS, TRANSPORT_SECONDS] = [5, 30];
const [SERVER_CORE, PEER_CORE] = [0, 1];
const IMAGE_ENV = { GLIBC_TUNABLES: 'glibc.malloc.hugetlb=1' };

/** @param {number} core @param {(string | number)[]} command */
const pinned = (core, ...command) =>
  new Process('taskset', ['-c', core, ...command], { env: IMAGE_ENV });

/** Of all its threads, with the kernel's share. @param {Process} running */
const cpuUs = ({ child: { pid } }) => readdirSync(`/proc/${pid}/task`).reduce((sum, thread) =>
  sum + parseInt(readFileSync(`/proc/${pid}/task/${thread}/schedstat`, 'utf8')) / 1000, 0);

/** Its clock ticks in user code and in the kernel. @param {Process} running */
const clockTicks = ({ child: { pid } }) =>
  readFileSync(`/proc/${pid}/stat`, 'utf8').split(' ').slice(13, 15).map(Number);

async function echoCost() {
  const command = [benchProgram('echo'), 2 * COMPARED_LOAD];
  const echo = pinned(SERVER_CORE, ...command);
  const peers = pinned(PEER_CORE, ...command, (await echo.event('listening')).port);
  await sleep(3000);
  const read = () => [cpuUs(echo), ...clockTicks(echo)];
  const before = read();
  await sleep(10_000);
  const [cpu, user, kernel] = read().map((now, index) => now - before[index]);
  await Promise.all([echo.stop(), peers.stop()]);
  return { cost: cpu / (COMPARED_LOAD * 600), kernelShare: kernel / (user + kernel), turn: 0 };
}

/** How many arrivals the loads have timed, and how many were on time. @param {Process[]} loads */
function arrivals(loads) {
  const reports = loads.flatMap(({ lines }) => lines.slice(-1));
  return [
    reports.reduce((sum, report) => sum + report.timed_arrivals, 0),
    reports.reduce((sum, report) => sum + report.timed_arrivals * report.within_4_ms, 0),
  ];
}

/**
 * What the server does while its load stays as it is.
 * @param {any} server @param {Process[]} loads @param {number} seconds
 */
async function hold(server, loads, seconds) {
  const names = ['ticks_total', 'tick_seconds_sum', 'tick_lateness_seconds_count',
    ...LATENESS_BOUNDS_MS.map((bound) => `tick_lateness_seconds_bucket{le="${bound / 1000}"}`)];
  const read = async () => [cpuUs(server), ...clockTicks(server), ...arrivals(loads),
    ...await Promise.all(names.map((name) => server.metric(name)))];
  const before = await read();
  await sleep(seconds * 1000);
  const [cpu, user, kernel, arrived, arrivedOnTime, ticks, turnSeconds, timed, ...within] =
    (await read()).map((now, index) => now - before[index]);
  return {
    cost: cpu / ticks,
    kernelShare: kernel / (user + kernel),
    turn: turnSeconds * 1e6 / ticks,
    busy: cpu / seconds / 1e6,
    arrivedOnTime: arrivedOnTime / arrived,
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
    '--ramp', RAMP_SECONDS, '--seconds', 3600, '--report-every', 1, '--json'));
  await sleep(RAMP_SECONDS * 1000);

  const steps = [];
  for (const matches of [...loads].reverse()) {
    // A match that has just ended lingers, so the count can be a little high.
    await until(async () => await server.metric('matches') <= 1.1 * matches, `${matches} matches`);
    const step = await hold(server, players, HOLD_SECONDS);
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
  const echoAfter = await echoCost();
  const echo = echoAfter.cost < echoBefore.cost ? echoAfter : echoBefore;
  const fullest = steps[steps.length - 1];
  const own = steps[LOADS.indexOf(COMPARED_LOAD)];

  return {
    server: table([`${COMPARED_LOAD} matches on a core`, 'CPU for a match and tick',
      'times the echo', 'in the kernel', "in the match's turn"],
    Object.entries({ Volley: own, 'a bare ENet echo': echo })
      .map(([name, { cost, kernelShare, turn }]) => [name, us(cost), times(cost, echo.cost),
        us(cost * kernelShare), turn ? us(turn) : ''])),
    loads: `${table(['matches', 'of a core', 'CPU for a match and tick',
      ...LATENESS_BOUNDS_MS.map((bound) => `ticks within ${bound} ms`), 'arrived within 4 ms'],
    steps.map(({ matches, busy, cost, onTime, arrivedOnTime }) => [matches, percent(busy), us(cost),
      ...[...onTime, arrivedOnTime].map((share) => percent(share, 1))]))
    }\nWith ${fullest.matches} matches, each takes ${
      count(fullest.bytes / fullest.matches / 1000)} kB of memory.\n`,
  };
}

/**
 * @typedef {object} Setup
 * @property {string} [scheme] Of a WebSocket's URL.
 * @property {(string | number)[]} [flags] For both the server and the load.
 * @property {ReturnType<typeof certificate>} [tls]
 */

/**
 * Starts a server, and fills it over one transport. Its metrics are on a port with no TLS.
 * @param {Setup} setup
 */
async function fillServer({ scheme, flags = [], tls }) {
  const server = await listening(pinned(SERVER_CORE, VOLLEYD, ...FREE_PORTS, '--seed', 1,
    '--data', folder(), '--busy-percent', 100, '--admin-port', 0, ...flags, ...tls?.flags ?? []));
  const idleBytes = await server.metric('resident_memory_bytes');
  const load = pinned(PEER_CORE, VOLLEY, 'load',
    '--connect', scheme ? `${scheme}://127.0.0.1:${server.httpPort}` : server.address,
    ...flags, ...tls ? ['--ca-file', tls.cert] : [], '--matches', TRANSPORT_LOAD,
    '--ramp', TRANSPORT_RAMP_SECONDS, '--seconds', 3600, '--report-every', 1, '--json');
  await until(() => server.lines.filter(({ event }) => event === 'started').length >=
    TRANSPORT_LOAD, 'every match to start');
  return { server, load, idleBytes };
}

/**
 * The servers run at once, on one core, so that whatever slows the host slows all alike.
 * @param {Record<string, Setup>} setups
 */
async function compareServers(setups) {
  const filled = await Promise.all(Object.values(setups).map(fillServer));
  const held = await Promise.all(filled.map(({ server, load }) =>
    hold(server, [load], TRANSPORT_SECONDS)));
  await Promise.all(filled.map(async ({ server, load }) => {
    await load.stop('SIGTERM');
    const { refusals, seats_lost: seatsLost } = await load.result();
    assert.deepEqual([refusals, seatsLost], [0, 0], 'every player must have played throughout');
    await server.stop();
  }));
  return table([`${TRANSPORT_LOAD} matches on each`, 'CPU for a match and tick',
    'times the first', 'memory for a match', 'arrived within 4 ms'],
  Object.keys(setups).map((name, index) => {
    const { cost, bytes, arrivedOnTime } = held[index];
    return [name, us(cost), times(cost, held[0].cost),
      `${count((bytes - filled[index].idleBytes) / TRANSPORT_LOAD / 1000)} kB`,
      percent(arrivedOnTime, 1)];
  }));
}

export async function benchTransports() {
  const flags = ['--key-file', `${folder({ key: randomBytes(32).toString('hex') })}/key`];
  const transports = await compareServers({
    'ENet, with no key': {},
    'ENet, with a key': { flags },
    'WebSocket, with a key': { flags, scheme: 'ws' },
    'WebSocket, with a key and TLS': { flags, scheme: 'wss', tls: certificate() },
  });
  const seats = await compareServers(Object.fromEntries([2, 4].map((number) =>
    [`${number} seats`, { flags: ['--game', shopModule(), '--seats', number] }])));
  return { transports, seats };
}

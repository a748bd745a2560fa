// What a match costs a player, with real processes and sockets, beside what it may cost.
import { readFileSync } from 'node:fs';

import {
  FREE_PORTS, Process, VOLLEY, VOLLEYD, folder, listening, reached, volley,
} from '../support/processes.js';
import { benchProgram, scriptPack } from './programs.js';
import { FRAME_US, percent, table, times, us } from './table.js';
import { bestOfTurns } from './turns.js';

const [FRAME_TURNS, FRAME_TRIES, FRAME_SAMPLES_MIN] = [4, 5, 50];
const ROLLBACK_DELAY_MS = 55; // Each way. With the waits for a frame, that makes 8 ticks.
const MEMORY_TICKS = 900;
const MEMORY_BUDGET_MB = 32;
const TRAFFIC_BUDGET_KB_S = 8; // 64 kbit/s, the narrowest link that the tests play on.
const TRAFFIC_TICKS = [120, 1020];

/** @param {string} script */
const serveScript = (script) =>
  listening(new Process(VOLLEYD, [...FREE_PORTS, '--pack', scriptPack(script)]));

/** @param {{address: string}} server @param {number} delayMs */
async function relayTo(server, delayMs) {
  const relay = volley('relay', '--port', 0, '--connect', server.address, '--delay', delayMs,
    '--jitter', 0, '--loss', 0);
  return { relay, address: `127.0.0.1:${(await relay.event('listening')).port}` };
}

/**
 * The depth of rollbacks also depends on how the clocks' ticks happen to line up, so a match may
 * have too few that are 8 deep.
 * @param {string} script
 */
async function frameCost(script) {
  for (let tries = 0; tries < FRAME_TRIES; tries++) {
    const server = await serveScript(script);
    const { relay, address } = await relayTo(server, ROLLBACK_DELAY_MS);
    const figures = await new Process(benchProgram('frames'), [address, 'bench']).output();
    await Promise.all([relay.stop(), server.stop()]);
    const [samples, median] = figures.split(' ').map(Number);
    if (samples >= FRAME_SAMPLES_MIN) return median;
  }
  throw new Error('too few rollbacks were 8 ticks deep');
}

/** @param {string} script */
async function frameRow(script) {
  let mean = 0;
  for (let turn = 0; turn < FRAME_TURNS; turn++) mean += await frameCost(script) / FRAME_TURNS;
  const [, peer] = bestOfTurns({ ffi: ['luajit', 'tests/bench/peer_ffi.lua', script] }).ffi;
  return [`\`${script}.bs\``, us(mean), `${times(mean, peer)}, of ${us(peer)}`,
    percent(mean / FRAME_US)];
}

/** @param {string} program @param {string} address @param {number} seat @param {string[]} more */
const startBot = (program, address, seat, ...more) => new Process(program, ['bot', '--connect',
  address, '--match', 'bench', '--seat', seat, '--progress', '--json', ...more]);

/** The larger of two bots' peaks, in megabytes. */
async function botMemory() {
  const server = await serveScript('field');
  const { relay, address } = await relayTo(server, 50);
  const bots = [0, 1].map((seat) => startBot(VOLLEY, address, seat));
  await Promise.all(bots.map((bot) => reached(bot, MEMORY_TICKS)));
  const peaks = bots.map(({ child }) =>
    Number(/VmHWM:\s+(\d+)/.exec(readFileSync(`/proc/${child.pid}/status`, 'utf8'))?.[1]));
  await Promise.all([...bots, relay, server].map((each) => each.stop()));
  return Math.max(...peaks) * 1024 / 1e6;
}

/**
 * One player's kilobytes a second, up and down, on a sealed connection.
 * @param {string} tool @param {string[]} serve The server's program, and what it needs first.
 */
async function traffic(tool, [program, ...args]) {
  const key = ['--key-file', `${folder()}/key`];
  await new Process(tool, ['token', '--new-key', ...key]).output();
  const server = await listening(new Process(program, [...args, ...FREE_PORTS, ...key]));
  const { relay, address } = await relayTo(server, 50);
  const bots = await Promise.all([0, 1].map(async (seat) => {
    const token = await new Process(tool,
      ['token', ...key, '--match', 'bench', '--seat', seat, '--player', `p${seat}`]).output();
    return startBot(tool, address, seat, '--token', token.trim());
  }));
  const lines = [];
  for (const tick of TRAFFIC_TICKS) {
    await reached(bots[0], tick);
    lines.push(bots[0].lines.at(-1));
  }
  await Promise.all([...bots, relay, server].map((each) => each.stop()));
  const [first, last] = lines;
  const seconds = (last.confirmed_tick - first.confirmed_tick) / 60;
  return ['bytes_up', 'bytes_down'].map((way) => (last[way] - first[way]) / seconds / 1000);
}

export async function benchFrames() {
  return {
    frames: table(['a frame with an 8-tick rollback, of', 'Volley', 'ticks of LuaJIT with FFI',
      'of a frame at 60 Hz'], [await frameRow('field'), await frameRow('swarm')]),
  };
}

export async function benchClient() {
  /** @param {string} what @param {number} cost @param {number} budget @param {Function} text */
  const row = (what, cost, budget, text) =>
    [what, text(cost), text(budget), percent(cost / budget)];
  const rows = [row("a bot's peak memory, in a match of `field.bs`", await botMemory(),
    MEMORY_BUDGET_MB, (megabytes) => `${megabytes.toFixed(0)} MB`)];

  const sticks = benchProgram('sticks');
  for (const [game, tool, serve] of
    [['the shooter', VOLLEY, [VOLLEYD]], ['two analog sticks', sticks, [sticks, 'serve']]]) {
    const rates = await traffic(tool, serve);
    rows.push(...['up', 'down'].map((way, index) => row(`traffic ${way}, ${game}`, rates[index],
      TRAFFIC_BUDGET_KB_S, (rate) => `${rate.toFixed(1)} kB/s`)));
  }
  return { client: table(['for one player', 'Volley', 'budget', 'share'], rows) };
}

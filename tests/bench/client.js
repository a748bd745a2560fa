// What a match costs a player, with real processes and sockets, beside the last release.
import { readFileSync } from 'node:fs';

import { FREE_PORTS, Process, folder, listening, reached, volley } from '../support/processes.js';
import { table, times, us } from './table.js';
import { VERSIONS } from './versions.js';

/** @typedef {import('./versions.js').Version} Version */

const [FRAME_TURNS, FRAME_TRIES, FRAME_SAMPLES_MIN] = [4, 5, 50];
const ROLLBACK_DELAY_MS = 55; // Each way. With the waits for a frame, that makes 8 ticks.
const MEMORY_TICKS = 900;
const TRAFFIC_TICKS = [120, 1020];

/** @param {Version} version @param {string} script */
function serveScript(version, script) {
  const pack = folder({
    'main.bs': readFileSync(`tests/bench/${script}.bs`),
    'game.json': JSON.stringify({
      playlist: [{ run: 'main', x: 192, y: 224 }], field: { margin: 32 },
      ship: { safe_ticks: 36_000 },
    }),
  });
  return listening(new Process(version.volleyd, [...FREE_PORTS, '--pack', pack]));
}

/** @param {{address: string}} server @param {number} delayMs */
async function relayTo(server, delayMs) {
  const relay = volley('relay', '--port', 0, '--connect', server.address, '--delay', delayMs,
    '--jitter', 0, '--loss', 0);
  return { relay, address: `127.0.0.1:${(await relay.event('listening')).port}` };
}

/**
 * The depth of rollbacks also depends on how the clocks' ticks happen to line up, so a match may
 * have too few that are 8 deep.
 * @param {Version} version @param {string} script
 */
async function frameCost(version, script) {
  for (let tries = 0; tries < FRAME_TRIES; tries++) {
    const server = await serveScript(version, script);
    const { relay, address } = await relayTo(server, ROLLBACK_DELAY_MS);
    const figures = await new Process(version.bench('frames'), [address, 'bench']).output();
    await Promise.all([relay.stop(), server.stop()]);
    const [samples, median] = figures.split(' ').map(Number);
    if (samples >= FRAME_SAMPLES_MIN) return median;
  }
  throw new Error('too few rollbacks were 8 ticks deep');
}

/**
 * The versions play at one time, because a shared host changes the cost from minute to minute.
 * @param {string} script
 */
async function frameCosts(script) {
  const means = [0, 0];
  for (let turn = 0; turn < FRAME_TURNS; turn++) {
    const costs = await Promise.all(Object.values(VERSIONS).map((each) => frameCost(each, script)));
    for (const [index, cost] of costs.entries()) means[index] += cost / FRAME_TURNS;
  }
  return means;
}

/** @param {string} program @param {string} address @param {number} seat @param {string[]} more */
const startBot = (program, address, seat, ...more) => new Process(program, ['bot', '--connect',
  address, '--match', 'bench', '--seat', seat, '--progress', '--json', ...more]);

/** The larger of two bots' peaks, in megabytes. @param {Version} version */
async function botMemory(version) {
  const server = await serveScript(version, 'field');
  const { relay, address } = await relayTo(server, 50);
  const bots = [0, 1].map((seat) => startBot(version.volley, address, seat));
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

/** @param {Version} version */
const shooterTraffic = (version) => traffic(version.volley, [version.volleyd]);

/** @param {Version} version */
const stickTraffic = (version) =>
  traffic(version.bench('sticks'), [version.bench('sticks'), 'serve']);

export async function benchClient() {
  const versions = Object.values(VERSIONS);
  const rows = [];
  for (const script of ['field', 'swarm']) {
    const [today, release] = await frameCosts(script);
    rows.push([`a frame with an 8-tick rollback, of \`${script}.bs\``, us(today), us(release),
      times(today, release)]);
  }
  const memory = await Promise.all(versions.map(botMemory));
  rows.push(["a bot's peak memory, in a match of `field.bs`",
    ...memory.map((megabytes) => `${megabytes.toFixed(0)} MB`), times(memory[0], memory[1])]);

  for (const [game, measure] of
    Object.entries({ 'the shooter': shooterTraffic, 'two analog sticks': stickTraffic })) {
    const [today, release] = await Promise.all(versions.map(measure));
    rows.push(...['up', 'down'].map((way, index) => [`traffic ${way}, ${game}`,
      ...[today, release].map((rates) => `${rates[index].toFixed(1)} kB/s`),
      times(today[index], release[index])]));
  }
  return { client: table(['for one player', 'Volley', 'last release', 'ratio'], rows) };
}

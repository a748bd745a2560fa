// A real server under `volley load`, beside a bare ENet echo.
import { readFileSync, readdirSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';

import { BUILD, Process, folder, listening, volley, volleyd } from '../support/processes.js';
import { row, times, us } from './table.js';

const MATCHES = 300;
const IMAGE_ENV = { GLIBC_TUNABLES: 'glibc.malloc.hugetlb=1' };

const cpuUs = ({ pid }) => readdirSync(`/proc/${pid}/task`).reduce((sum, thread) =>
  sum + parseInt(readFileSync(`/proc/${pid}/task/${thread}/schedstat`, 'utf8')) / 1000, 0);

async function echoCost() {
  const echo = new Process(`${BUILD}/tests/bench/bench-echo`, [2 * MATCHES], { env: IMAGE_ENV });
  const peers = new Process(echo.path, [2 * MATCHES, (await echo.event('listening')).port]);
  await sleep(3000);
  const before = cpuUs(echo.child);
  await sleep(10_000);
  const cost = (cpuUs(echo.child) - before) / (MATCHES * 600);
  await Promise.all([echo.stop(), peers.stop()]);
  return cost;
}

async function startLoad(seconds, pack = 'aurora', ...options) {
  const data = folder();
  const server = await listening(
    volleyd(['--seed', 1, '--data', data, '--busy-percent', 100, '--pack', pack], IMAGE_ENV));
  const load = volley('load', '--connect', server.address, '--pack', pack, '--seconds', seconds,
    '--json', '--matches', MATCHES, ...options);
  return { data, server, load };
}

/** Points of matches and percent of a core. They start one by one, so all stages are present. */
export async function costByMatches() {
  const { server, load } = await startLoad(600, 'aurora', '--ramp', 600);
  const points = [];
  for (let i = 0; i < 19; i++) {
    const before = cpuUs(server.child);
    await sleep(15_000);
    const matches = await server.metric('matches');
    await sleep(15_000);
    points.push([matches, (cpuUs(server.child) - before) / 30e4]);
  }
  await Promise.all([load.stop(), server.stop()]);
  return points;
}

async function emptyCost() {
  const { server, load } = await startLoad(20, folder({
    'game.json': '{"playlist": [{"run": "main"}]}', 'main.bs': '(defn main [] (wait 1800))',
  }));
  await load.output();
  const cost = cpuUs(server.child) / (await server.metric('ticks_total'));
  await server.stop();
  return cost;
}

// The matches start together and run whole, so all are at the boss's peak at once.
export async function benchServer() {
  const echoBefore = await echoCost();
  const empty = await emptyCost();
  const { data, server, load } = await startLoad(240);
  const idle = await server.metric('resident_memory_bytes');
  let peak = 0;
  const watcher = setInterval(async () => {
    peak = Math.max(peak, await server.metric('resident_memory_bytes'));
  }, 2000);
  const figures = await load.result();
  clearInterval(watcher);
  const cost = cpuUs(server.child) / (await server.metric('ticks_total'));
  await server.stop();
  const echo = (echoBefore + (await echoCost())) / 2;

  const replay = `${data}/${readdirSync(data).find((name) => name.endsWith('.vrp'))}`;
  const verified = await volley('replay', 'verify', replay).output();
  row(`${MATCHES} matches of the default pack, journal on`, 'measured');
  row('---', '---');
  row('CPU for each match and tick',
    `${us(cost)}: ${times(cost, echo)} times a bare echo's ${us(echo)}`);
  row('the same, with a pack that fires nothing', `${us(empty)}: ${times(empty, echo)} times`);
  row('memory for each match, at the peak', `${((peak - idle) / MATCHES / 1e6).toFixed(2)} MB`);
  row('lateness: median, 99th percentile, worst', ['median', '99', 'worst']
    .map((name) => `${figures[`lateness_${name}_ms`].toFixed(1)} ms`).join(', '));
  row('replaced inputs', `${figures.replaced_inputs} of ${2 * figures.ticks}`);
  row('`volley replay verify` on one of them', verified.trim());
}

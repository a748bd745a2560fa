// A fleet under `volley load`: what it costs beside a lone server, and 100 matches moved at once.
import { setTimeout as sleep } from 'node:timers/promises';

import { count, table, times, us } from '../bench/table.js';
import { serveAdmin } from '../server/support.js';
import { folder, stopAll, until, volley } from '../support/processes.js';
import { joinShooter, startFleet } from './support.js';

const MATCHES = 100;
const SIZED_PLAYERS = 100_000;

// Keyframes are 30 s apart, so the matches are at every distance from their last.
const RAMP_SECONDS = 30;
const HOLD_SECONDS = 30;

const flags = () => ['--seed', 1, '--data', folder(), '--max-matches', 2 * MATCHES];
const seconds = (ms) => `${(ms / 1000).toFixed(1)} s`;

const sum = async (servers, name) => (await Promise.all(servers.map((each) => each.metric(name))))
  .reduce((all, each) => all + each);
const allPlay = (servers) => until(async () => await sum(servers, 'players') === 2 * MATCHES);

async function startLoad(server) {
  const load = volley('load', '--connect', server.address, '--matches', MATCHES, '--json',
    '--ramp', RAMP_SECONDS, '--seconds', 3600);
  await sleep(RAMP_SECONDS * 1000);
  await allPlay([server]);
  return load;
}

async function measureCost() {
  const { redis, servers: [member] } = await startFleet(1, flags, joinShooter);
  const lone = await serveAdmin([...flags(), '--busy-percent', 100]);
  const info = () => {
    const text = redis.ask('info', 'all');
    const field = (name) => Number(text.match(new RegExp(`^${name}[:=]([\\d.]+)`, 'm'))[1]);
    return {
      cpu: field('used_cpu_sys') + field('used_cpu_user'),
      requests: field('cmdstat_evalsha:calls'),
      bytes: field('total_net_input_bytes'),
      memory: field('used_memory'),
    };
  };
  const read = async () => ({
    ...info(),
    ms: performance.now(),
    memberCpu: await member.metric('cpu_seconds_total'),
    memberTicks: await member.metric('ticks_total'),
    loneCpu: await lone.metric('cpu_seconds_total'),
    loneTicks: await lone.metric('ticks_total'),
  });
  const idleMemory = info().memory;
  await Promise.all([member, lone].map(startLoad));
  await sleep(5000);
  const before = await read();
  await sleep(HOLD_SECONDS * 1000);
  const after = await read();
  await stopAll();

  const rise = (name) => after[name] - before[name];
  const rate = (name) => rise(name) / (rise('ms') / 1000) / MATCHES;
  const [fleet, alone] =
    ['member', 'lone'].map((name) => 1e6 * rise(`${name}Cpu`) / rise(`${name}Ticks`));
  const matches = SIZED_PLAYERS / 2;
  const memory = (after.memory - idleMemory) / MATCHES;
  return `${table([`${MATCHES} matches`, 'CPU for a match and tick', 'times a lone server'], [
    ['a server of a fleet', us(fleet), times(fleet, alone)],
    ['a lone server with `--data`', us(alone), times(alone, alone)],
  ])}\n${table(['Redis', 'for a match', `for ${count(SIZED_PLAYERS)} players`], [
    ['requests a second', rate('requests').toFixed(1), count(rate('requests') * matches)],
    ['CPU', `${us(1e6 * rate('cpu'))} a second`, `${(rate('cpu') * matches).toFixed(1)} cores`],
    ['traffic in', `${count(rate('bytes'))} B/s`, `${count(rate('bytes') * matches / 1e6)} MB/s`],
    ['memory, in a match\'s first minute', `${count(memory / 1000)} kB`,
      `${(memory * matches / 1e9).toFixed(1)} GB`],
  ])}`;
}

async function measureMove(signal) {
  const { servers: [first, ...others] } = await startFleet(3, flags, joinShooter);
  const load = await startLoad(first);
  await sleep(5000);
  const start = performance.now();
  const exit = first.stop(signal).then(() => performance.now() - start);
  await allPlay(others);
  const back = performance.now() - start;
  await sleep(3000);
  await load.stop('SIGTERM');
  const figures = await load.result();
  const row = [`\`${signal}\``, signal === 'SIGTERM' ? seconds(await exit) : '', seconds(back),
    seconds(figures.longest_gap_ms), figures.most_ticks_lost, figures.seats_lost];
  await stopAll();
  return row;
}

export async function benchFleet() {
  return {
    'fleet-moves': table([`${MATCHES} matches moved by`, 'the server has exited',
      'every player is back', 'longest gap', 'most ticks lost', 'seats lost'],
    [await measureMove('SIGTERM'), await measureMove('SIGKILL')]),
    'fleet-cost': await measureCost(),
  };
}

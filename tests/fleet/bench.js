// A fleet under `volley load`: what it costs beside a lone server, what 1,000 matches cost Redis,
// and 100 matches moved at once.
import { setTimeout as sleep } from 'node:timers/promises';

import { count, table, times, us } from '../bench/table.js';
import { serveAdmin } from '../server/support.js';
import { folder, stopAll, until, volley } from '../support/processes.js';
import { joinShooter, startFleet, total } from './support.js';

const MATCHES = 100;
const [REDIS_MATCHES, REDIS_SERVERS] = [1000, 8];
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

/** Gives the last reading, and by how much each figure has risen in `HOLD_SECONDS`. */
async function hold(read) {
  await sleep(5000);
  const before = await read();
  await sleep(HOLD_SECONDS * 1000);
  const after = await read();
  await stopAll();
  return { after, rise: (name) => after[name] - before[name] };
}

async function measureCost() {
  const { servers: [member] } = await startFleet(1, flags, joinShooter);
  const lone = await serveAdmin([...flags(), '--busy-percent', 100]);
  await Promise.all([member, lone].map(startLoad));
  const { rise } = await hold(async () => ({
    memberCpu: await member.metric('cpu_seconds_total'),
    memberTicks: await member.metric('ticks_total'),
    loneCpu: await lone.metric('cpu_seconds_total'),
    loneTicks: await lone.metric('ticks_total'),
  }));
  const [fleet, alone] =
    ['member', 'lone'].map((name) => 1e6 * rise(`${name}Cpu`) / rise(`${name}Ticks`));
  return table([`${MATCHES} matches`, 'CPU for a match and tick', 'times a lone server'], [
    ['a server of a fleet', us(fleet), times(fleet, alone)],
    ['a lone server with `--data`', us(alone), times(alone, alone)],
  ]);
}

// So many players need more than two cores. A match whose players have dropped goes on through its
// grace, and writes as often. Rates are for a second of ticks, in case a server lags.
export async function measureRedis() {
  const { redis, servers } =
    await startFleet(REDIS_SERVERS, () => [...flags(), '--grace', 3600], joinShooter);
  const info = () => {
    const text = redis.ask('info', 'all');
    const field = (name) => Number(text.match(new RegExp(`^${name}[:=]([\\d.]+)`, 'm'))?.[1]);
    return {
      cpu: field('used_cpu_sys') + field('used_cpu_user'),
      requests: field('cmdstat_evalsha:calls'),
      pieces: field('cmdstat_rpushx:calls'),
      bytes: field('total_net_input_bytes'),
      memory: field('used_memory'),
    };
  };
  const idleMemory = info().memory;
  const each = REDIS_MATCHES / REDIS_SERVERS;
  for (const [index, server] of servers.entries()) {
    const load = volley('load', '--connect', server.address, '--matches', each, '--ramp', 1,
      '--seconds', 60);
    await until(() => total(servers, 'started') >= each * (index + 1));
    await load.stop();
  }
  const { after, rise } =
    await hold(async () => ({ ticks: await sum(servers, 'ticks_total'), ...info() }));
  const rate = (name) => rise(name) / (rise('ticks') / 60);
  const matches = SIZED_PLAYERS / 2;
  const memory = (after.memory - idleMemory) / REDIS_MATCHES;
  return table([`Redis, with ${count(REDIS_MATCHES)} matches`, 'for a match',
    `for ${count(SIZED_PLAYERS)} players`], [
    ['pieces of journals a second', rate('pieces').toFixed(2), count(rate('pieces') * matches)],
    ['requests a second', rate('requests').toFixed(2), count(rate('requests') * matches)],
    ['CPU', `${us(1e6 * rate('cpu'))} a second`, `${(rate('cpu') * matches).toFixed(1)} cores`],
    ['traffic in', `${count(rate('bytes'))} B/s`, `${count(rate('bytes') * matches / 1e6)} MB/s`],
    ['memory, in a match\'s first minute', `${count(memory / 1000)} kB`,
      `${(memory * matches / 1e9).toFixed(1)} GB`],
  ]);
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
    'fleet-redis': await measureRedis(),
  };
}

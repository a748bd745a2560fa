// How long a player takes to join at the boss over each link.
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';

import { table } from '../bench/table.js';
import { stopAll } from '../support/processes.js';
import { LINKS, matchesAtBoss } from './boss.js';

const JOINS = 9;
const PATIENCE_S = 20;
const WATCH_S = 4;

// A bot prints its first line when it confirms its first tick.
async function timeJoin(bot) {
  const start = performance.now();
  const arrived = await Promise.race([once(bot.child.stdout, 'data'),
    sleep(PATIENCE_S * 1000, false, { ref: false })]);
  const seconds = arrived ? (performance.now() - start) / 1000 : Infinity;
  if (arrived) await sleep(WATCH_S * 1000);
  await bot.stop();
  return { seconds, resyncs: bot.lines.at(-1)?.resyncs ?? 0 };
}

/** Seconds to the first confirmed tick: the median, the worst, and how many joins then resynced. */
async function measure(link) {
  const join = await matchesAtBoss(JOINS);
  const joins = [];
  for (let match = 0; match < JOINS; match++) {
    joins.push(timeJoin(await join(match, link)));
    await sleep(300); // So that no two start up together.
  }
  const results = await Promise.all(joins);
  await stopAll();
  const times = results.map((each) => each.seconds).sort((first, second) => first - second);
  const [median, worst] = [times[JOINS >> 1], times.at(-1)]
    .map((seconds) => (seconds < Infinity ? seconds.toFixed(2) : `over ${PATIENCE_S}`));
  return [median, worst, results.filter((each) => each.resyncs > 0).length];
}

export async function benchJoin() {
  const rows = [];
  for (const [name, link] of Object.entries(LINKS)) rows.push([name, ...await measure(link)]);
  return { join: table(['round trip and link', 'median', 'worst', 'resynced'], rows) };
}

// Runs short programs in turns, so that a busy spell of the machine falls on all of them.
import { execFileSync } from 'node:child_process';

const TURNS = Number(process.env.BENCH_TURNS ?? 9);

/**
 * Each command prints bullets, microseconds, and maybe more. Noise only ever adds time, so the
 * result has the numbers of each one's fastest run.
 * @param {Record<string, string[]>} commands
 */
export function bestOfTurns(commands) {
  /** @type {Record<string, number[]>} */
  const best = {};
  for (let turn = 0; turn < TURNS; turn++) {
    for (const [name, [program, ...args]] of Object.entries(commands)) {
      const run = execFileSync(program, args, { encoding: 'utf8' }).trim().split(' ').map(Number);
      if (!best[name] || run[1] < best[name][1]) best[name] = run;
    }
  }
  return best;
}

// Holds what trace.c prints of some scripts to what another program prints.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';

import { BUILD } from '../support/processes.js';

export const TRACE = `${BUILD}/tests/vm/trace`;

/** Fails at the first line that differs, or returns how many of the scripts ran. */
export function compareTraces(scripts, reference) {
  const input = scripts.map((script) => `${script}\0`).join('');
  const [traces, wantedTraces] = [[TRACE], reference].map(([program, ...args]) =>
    execFileSync(program, args, { input, encoding: 'utf8', maxBuffer: 1 << 30 }).split('end\n'));
  scripts.forEach((script, index) => {
    const lines = traces[index].split('\n');
    wantedTraces[index].split('\n').forEach((wanted, line) => {
      if (lines[line] !== wanted) assert.fail(`${script}\nwanted ${wanted}\ngot    ${lines[line]}`);
    });
  });
  return traces.filter((trace) => trace.startsWith('tick')).length;
}

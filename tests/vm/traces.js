// Runs scripts through trace.c, and compares two ways of running them.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';

import { BUILD } from '../support/processes.js';

export const TRACE = `${BUILD}/tests/vm/trace`;

/** Gives what the command prints of each script. */
export function runTraces(scripts, [program, ...args]) {
  const input = scripts.map((script) => `${script}\0`).join('');
  const output = execFileSync(program, args, { input, encoding: 'utf8', maxBuffer: 1 << 30 });
  return output.split('end\n');
}

/** Fails at the first line that differs, or returns how many of the scripts ran. */
export function compareTraces(scripts, reference) {
  const [traces, wantedTraces] = [[TRACE], reference].map((command) => runTraces(scripts, command));
  scripts.forEach((script, index) => {
    const lines = traces[index].split('\n');
    wantedTraces[index].split('\n').forEach((wanted, line) => {
      if (lines[line] !== wanted) assert.fail(`${script}\nwanted ${wanted}\ngot    ${lines[line]}`);
    });
  });
  return traces.filter((trace) => trace.startsWith('tick')).length;
}

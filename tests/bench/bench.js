// Measures Volley beside its peers, and prints Markdown tables. With --write,
// each table also replaces the one between its markers in the manual.
// Usage: node tests/bench/bench.js [--write] [PART...], where a part is one of PARTS, or `plot`
import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { cpus } from 'node:os';

import { benchFleet } from '../fleet/bench.js';
import { stopAll } from '../support/processes.js';
import { benchJoin } from '../transport/join-bench.js';
import { benchCache } from './cache.js';
import { benchClient, benchFrames } from './client.js';
import { benchGames } from './games.js';
import { plot } from './plot.js';
import { benchProgram } from './programs.js';
import { benchSandbox } from './sandbox.js';
import { benchServer, benchTransports } from './server.js';
import { benchVm } from './vm.js';

const MANUAL = 'docs/performance.md';

/** Each gives its tables by name. @type {Record<string, () => object | Promise<object>>} */
const PARTS = {
  vm: benchVm,
  games: benchGames,
  sandbox: benchSandbox,
  net: () => ({ net: execFileSync(benchProgram('net'), { encoding: 'utf8' }) }),
  frames: benchFrames,
  client: benchClient,
  join: benchJoin,
  server: benchServer,
  transports: benchTransports,
  cache: benchCache,
  fleet: benchFleet,
};

/** @param {string} name @param {string} text */
function replaceInManual(name, text) {
  const manual = readFileSync(MANUAL, 'utf8');
  const marked = new RegExp(`<!-- ${name} -->\n[^]*?<!-- end -->`);
  if (!marked.test(manual)) throw new Error(`${MANUAL} has no place for the table '${name}'`);
  writeFileSync(MANUAL, manual.replace(marked, () => `<!-- ${name} -->\n\n${text}\n<!-- end -->`));
}

const writes = process.argv.includes('--write');
const named = process.argv.slice(2).filter((word) => word !== '--write');
const known = [...Object.keys(PARTS), 'plot'];
const unknown = named.find((name) => !known.includes(name));
if (unknown) {
  console.error(`No benchmark is called ${unknown}. There are ${known.join(', ')}.`);
  process.exit(2);
}

const everything = writes ? known : Object.keys(PARTS);
try {
  console.log(`${cpus()[0].model}, ${cpus().length} cores`);
  for (const part of named.length > 0 ? named : everything) {
    if (part === 'plot') plot();
    for (const [name, text] of Object.entries(await PARTS[part]?.() ?? {})) {
      process.stdout.write(`\n${text}`);
      if (writes) replaceInManual(name, text);
    }
  }
} finally {
  await stopAll();
}

// Measures Volley beside its peers, in turns and in CPU time, and prints Markdown tables.
// Usage: BUILD_DIR=build node tests/bench/bench.js [vm] [net] [server] [plot]
import { execFileSync } from 'node:child_process';
import { cpus } from 'node:os';

import { BUILD, stopAll } from '../support/processes.js';
import { plot } from './plot.js';
import { benchServer } from './server.js';
import { benchVm } from './vm.js';

const parts = {
  vm: benchVm,
  net: () => execFileSync(`${BUILD}/tests/bench/bench-net`, { stdio: 'inherit' }),
  server: benchServer,
  plot,
};
console.log(`${cpus()[0].model}, ${cpus().length} cores`);
try {
  for (const name of process.argv.length > 2 ? process.argv.slice(2) : ['vm', 'net', 'server']) {
    console.log();
    if (!parts[name]) throw new Error(`no benchmark is called ${name}: ${Object.keys(parts)}`);
    await parts[name]();
  }
} finally {
  await stopAll();
}

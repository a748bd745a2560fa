// The benchmarks' programs, and their packs.
import { readFileSync } from 'node:fs';

import { BUILD, folder } from '../support/processes.js';

/** The program made of tests/bench/NAME.c. @param {string} name */
export const benchProgram = (name) => `${BUILD}/tests/bench/bench-${name}`;

/** The folder of a pack that runs tests/bench/SCRIPT.bs for ever. @param {string} script */
export const scriptPack = (script) => folder({
  'main.bs': readFileSync(`tests/bench/${script}.bs`),
  'game.json': JSON.stringify({
    playlist: [{ run: 'main', x: 192, y: 224 }], field: { margin: 32 },
    ship: { safe_ticks: 36_000 },
  }),
});

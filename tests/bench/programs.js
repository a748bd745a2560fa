// Where the benchmarks' programs are.
import { BUILD } from '../support/processes.js';

/** The program made of tests/bench/NAME.c. @param {string} name */
export const benchProgram = (name) => `${BUILD}/tests/bench/bench-${name}`;

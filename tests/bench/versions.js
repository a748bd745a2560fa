// Today's programs and the last release's, behind the same names.
import { execFileSync } from 'node:child_process';
import { dirname } from 'node:path';

import { BUILD, RELEASE, VOLLEY, VOLLEYD, folder } from '../support/processes.js';

/**
 * @typedef {object} Version
 * @property {string} volley
 * @property {string} volleyd
 * @property {(name: string) => string} bench The program made of tests/bench/NAME.c.
 */

/** @type {Version} */
const today = {
  volley: VOLLEY, volleyd: VOLLEYD, bench: (name) => `${BUILD}/tests/bench/bench-${name}`,
};

/** @type {Map<string, string>} */
const built = new Map();

/** @param {string} name */
function buildAgainstRelease(name) {
  const program = `${folder()}/bench-${name}`;
  const libraries = execFileSync('pkg-config', ['--libs', '--static', 'volley'], {
    encoding: 'utf8', env: { ...process.env, PKG_CONFIG_PATH: `${RELEASE}/lib/pkgconfig` },
  }).split(/\s+/).filter((flag) => flag.startsWith('-l') && flag !== '-lvolley');
  execFileSync('cc', ['-O3', `-I${RELEASE}/include`, '-I.', `tests/bench/${name}.c`,
    `${RELEASE}/lib/libvolley.a`, ...libraries, '-o', program]);
  built.set(name, program);
  return program;
}

/** @type {Version} */
const release = {
  volley: `${RELEASE}/bin/volley`,
  volleyd: `${RELEASE}/bin/volleyd`,
  bench: (name) => built.get(name) ?? buildAgainstRelease(name),
};

export const VERSIONS = { today, release };

export function installRelease() {
  execFileSync('tests/release/build', [dirname(RELEASE)], { stdio: 'inherit' });
}

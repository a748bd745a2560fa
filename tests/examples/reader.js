// Follows the manual's pages as a reader would, on an installed Volley.
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';

import { BUILD, Process, stopAll } from '../support/processes.js';

// pkg-config cannot name a folder that has a space.
const work = mkdtempSync(`${tmpdir()}/volley-`);
export const cleanUp = () => stopAll().then(() => rmSync(work, { recursive: true }));

export const readPage = (name) => readFileSync(`docs/${name}.md`, 'utf8');
export const blocks = (page, language) => [...page.matchAll(/^```(\w+)\n([^]*?)^```/gm)]
  .filter((match) => match[1] === language).map((match) => match[2]);

await new Process('meson',
  ['install', '-C', BUILD, '--no-rebuild', '--quiet', '--destdir', `${work}/staged`]).output();

const SET_UP = `
  bin=$(dirname "$(find "${work}/staged" -path '*/bin/volleyd')")
  export PKG_CONFIG_PATH=$(dirname "$(find "${work}/staged" -name volley.pc)")
  export LD_LIBRARY_PATH=$(dirname "$PKG_CONFIG_PATH") PATH=$bin:$PATH
  PREFIX=$(dirname "$bin")
  sed -i "s|^prefix=.*|prefix=$PREFIX|" "$PKG_CONFIG_PATH"/*.pc
  trap 'kill -9 $(jobs -p) 2>/dev/null || true' EXIT
`;

export const newFolder = () => mkdtempSync(`${work}/reader-`);

export const follow = (script, env, cwd = newFolder()) =>
  new Process('timeout', [800, 'bash', '-ec', SET_UP + script], { cwd, env });

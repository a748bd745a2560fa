// Builds the games of tests/desync/games as a studio might: with no flag that Volley asks for.
import { execFileSync } from 'node:child_process';

import { folder } from '../support/processes.js';

export const GAMES = 'tests/desync/games';

/** Builds a shared library at `path`, and returns that. */
export function link(path, compiler, ...args) {
  execFileSync(compiler, ['-shared', '-fPIC', '-Iinclude', '-o', path, ...args]);
  return path;
}

/** The game Counter, with a C source that defines its `next_value`. */
export function counter(source, ...flags) {
  const place = folder({ 'next.c': source });
  return link(`${place}/game.so`, 'cc', `${GAMES}/counter.c`, `${place}/next.c`, ...flags);
}

/** The same with a C++ source. */
export function counterInCpp(source, ...flags) {
  const place = folder({ 'next.cpp': source });
  return link(`${place}/game.so`, 'g++', '-xc', `${GAMES}/counter.c`, '-xc++', `${place}/next.cpp`,
    '-xnone', ...flags);
}

export const scripted = (...flags) =>
  link(`${folder()}/scripted.so`, 'cc', `${GAMES}/scripted.c`, '-llua5.4', ...flags);

export const crates = (...flags) =>
  link(`${folder()}/crates.so`, 'g++', `${GAMES}/crates.cpp`, '-lbox2d', ...flags);

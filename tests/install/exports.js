// What each library must export: the functions that its public headers declare.
import { readFileSync, readdirSync } from 'node:fs';

// A header that is not named here belongs to volley-core, unless it includes one that is.
const FIRST_HOLDER = {
  'volley/client.h': 'volley-client', 'volley/module.h': 'volley-client', 'volley/main.h': 'volley',
};

/** Each library holds all of those before it. */
export const LIBRARIES = ['bs', 'volley-core', 'volley-client', 'volley'];

export const HEADERS = readdirSync('include', { recursive: true })
  .filter((name) => name.endsWith('.h')).sort();

const DECLARATION = /^(?:BS|VOLLEY)_API\b[^;(]*?(\w+)\(/gm;

const source = (header) => readFileSync(`include/${header}`, 'utf8').replace(/\/\/.*/g, '');

function firstHolder(header) {
  if (!header.startsWith('volley/')) return 'bs';
  const above = Object.keys(FIRST_HOLDER)
    .findLast((name) => name === header || source(header).includes(`#include "${name}"`));
  return FIRST_HOLDER[above] ?? 'volley-core';
}

export function declaredFor(library) {
  return HEADERS
    .filter((header) => LIBRARIES.indexOf(firstHolder(header)) <= LIBRARIES.indexOf(library))
    .flatMap((header) => [...source(header).matchAll(DECLARATION)])
    .map((match) => match[1]).sort();
}

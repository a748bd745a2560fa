// What the libraries export, and what they load.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';

import { BUILD, VOLLEY } from '../support/processes.js';
import { LIBRARIES, declaredFor } from './exports.js';

const run = (program, ...args) => execFileSync(program, args, { encoding: 'utf8' });
const symbols = (...args) =>
  [...run('nm', '-g', '--defined-only', ...args).matchAll(/^\w+ \w (\S+)$/gm)]
    .map((match) => match[1]).sort();

test('each library exports what its headers declare, and nothing else', () => {
  for (const name of LIBRARIES) {
    assert.deepEqual(symbols('-D', `${BUILD}/lib${name}.so`), declaredFor(name));
    assert.deepEqual(symbols(`${BUILD}/lib${name}.a`), declaredFor(name));
  }
});

test('every function of an earlier release stays, for the programs that call it', () => {
  const released = readFileSync('tests/fixtures/exports.txt', 'utf8').trim().split('\n');
  for (const name of ['bs', 'volley']) {
    const exported = symbols('-D', `${BUILD}/lib${name}.so`);
    const wanted = released.filter((symbol) => name === 'volley' || symbol.startsWith('bs_'));
    assert.deepEqual(wanted.filter((symbol) => !exported.includes(symbol)), []);
  }
});

test('the soname has the minor version, so no program loads a library of other layouts', () => {
  const [, version] = /(\d+\.\d+)\.\d+/.exec(run(VOLLEY, '--version'));
  for (const name of LIBRARIES) {
    const [, soname] = /SONAME +(\S+)/.exec(run('objdump', '-p', `${BUILD}/lib${name}.so`));
    assert.equal(soname, `lib${name}.so.${version}`);
  }
});

test("a game's client loads nothing of the server's", () => {
  const loads = (name) => [...run('objdump', '-p', `${BUILD}/lib${name}.so`)
    .matchAll(/NEEDED +lib(\w+)/g)].map((match) => match[1])
    .filter((each) => !['c', 'm', 'pthread', 'dl'].includes(each)).sort();
  assert.deepEqual(loads('bs'), []);
  assert.deepEqual(loads('volley-core'), ['z']);
  assert.deepEqual(loads('volley-client'), ['cjson', 'enet', 'sodium', 'z']);
});

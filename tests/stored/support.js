// Gives a test its own copy of what a release stored: a data folder, or the keys of a Redis.
//
// A fixture is a folder of tests/fixtures that write.js made:
//
//     data/           the server's data folder, as kill -9 left it
//     redis.json      in a fleet, every key at that moment
//     short/          the pack that the server had
//     expected.json   what its backend and its players knew
//
// Some of what is stored has a stated life, as an owed webhook has three days. So libfaketime
// starts a server's clock at the moment of the kill. Redis keeps its own clock, so the times at
// which it is to forget things are moved on by the fixture's age.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { cpSync, readFileSync } from 'node:fs';

import { FAKE_TIME, keyFlags } from '../server/support.js';
import { folder } from '../support/processes.js';

const readJson = (path) => JSON.parse(readFileSync(path, 'utf8'));

function copyData(path) {
  const data = folder();
  cpSync(`${path}/data`, data, { recursive: true });
  return data;
}

// A dump is a list of plain commands, which any version of Redis takes.
function loadRedis(path, redis, killedUnixMs) {
  const age = Math.floor((Date.now() - killedUnixMs) / 1000);
  const renewed = ([name, key, score, ...rest]) => [name, key,
    name === 'ZADD' && /}:(expiries|finished)$/.test(key) ? Number(score) + age : score, ...rest];
  const bytesOf = (word) =>
    (word.base64 ? Buffer.from(word.base64, 'base64') : Buffer.from(String(word)));
  const input = Buffer.concat(readJson(`${path}/redis.json`).map(renewed).flatMap((command) => [
    `*${command.length}\r\n`,
    ...command.map(bytesOf).flatMap((bytes) => [`$${bytes.length}\r\n`, bytes, '\r\n']),
  ]).map((piece) => Buffer.from(piece)));
  const said = execFileSync('redis-cli', ['-p', redis.port, '--pipe'], { input, encoding: 'utf8' });
  assert.match(said, /errors: 0,/);
}

/** Gives the fields of the fixture's expected.json, and ways to start a server on it. */
export function openFixture(name) {
  const path = `tests/fixtures/${name}`;
  const expected = readJson(`${path}/expected.json`);
  const killed = new Date(expected.killed_unix_ms).toISOString().slice(0, 19).replace('T', ' ');
  return {
    ...expected,
    path,
    /** For its server's environment. */
    env: { ...FAKE_TIME, FAKETIME: `@${killed}`, TZ: 'UTC' },
    /** The key and the pack that its server had. */
    flags: () => [...keyFlags(), '--pack', `${path}/short`],
    /** Returns a new folder, for --data. */
    copyData: () => copyData(path),
    /** Fills a Redis of `startRedis`. */
    loadRedis: (redis) => loadRedis(path, redis, expected.killed_unix_ms),
  };
}

/** A bot that is one of a fixture's `players`: it has that client's token and ticket. */
export const botAs = (server, match, { token, ticket }, ...args) =>
  server.bot(match, '--token', token, '--ticket-file', `${folder({ ticket })}/ticket`, ...args);

// Gives a test its own copy of what a release stored: a data folder, or the keys of a Redis.
//
// A fixture is a folder of tests/fixtures that write.js made:
//
//     data/           the server's data folder, as kill -9 left it
//     redis.json      in a fleet, every key at that moment
//     short/          the pack that the server had
//     expected.json   what its backend and its players knew
//
// Some of what is stored has a stated life, as an owed webhook has three days. So a copy's times
// are moved on, as if the server had been killed just now.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, readFileSync, readdirSync, renameSync } from 'node:fs';

import { keyFlags } from '../server/support.js';
import { folder } from '../support/processes.js';

const readJson = (path) => JSON.parse(readFileSync(path, 'utf8'));

/** Moves on the 16 digits of microseconds with which the text begins. */
const redate = (text, ageMs) => `${Number(text.slice(0, 16)) + ageMs * 1000}${text.slice(16)}`;

function copyData(path, ageMs) {
  const data = folder();
  cpSync(`${path}/data`, data, { recursive: true });
  const owed = `${data}/webhooks`;
  for (const name of existsSync(owed) ? readdirSync(owed) : []) {
    renameSync(`${owed}/${name}`, `${owed}/${redate(name, ageMs)}`);
  }
  return data;
}

function redateCommand([verb, key, ...rest], ageMs) {
  if (verb === 'ZADD' && key.endsWith(':leases')) rest[0] = Number(rest[0]) + ageMs;
  if (verb === 'HSET' && rest[0] === 'over') rest[1] = Number(rest[1]) + ageMs;
  if (verb === 'HSET' && key.includes(':owed:')) rest[1] = redate(rest[1], ageMs);
  return [verb, key, ...rest];
}

// A dump is a list of plain commands, which any version of Redis takes.
function loadRedis(path, ageMs, redis) {
  const bytesOf = (word) =>
    (word.base64 ? Buffer.from(word.base64, 'base64') : Buffer.from(String(word)));
  const input = Buffer.concat(readJson(`${path}/redis.json`).flatMap((command) => [
    `*${command.length}\r\n`,
    ...redateCommand(command, ageMs).map(bytesOf)
      .flatMap((bytes) => [`$${bytes.length}\r\n`, bytes, '\r\n']),
  ]).map((piece) => Buffer.from(piece)));
  const said = execFileSync('redis-cli', ['-p', redis.port, '--pipe'], { input, encoding: 'utf8' });
  assert.match(said, /errors: 0,/);
}

/** Gives the fields of the fixture's expected.json, and ways to start a server on it. */
export function openFixture(name) {
  const path = `tests/fixtures/${name}`;
  const expected = readJson(`${path}/expected.json`);
  const ageMs = () => Date.now() - expected.killed_unix_ms;
  return {
    ...expected,
    path,
    /** The key and the pack that its server had. */
    flags: () => [...keyFlags(), '--pack', `${path}/short`],
    /** Returns a new folder, for --data. */
    copyData: () => copyData(path, ageMs()),
    /** Fills a Redis of `startRedis`. */
    loadRedis: (redis) => loadRedis(path, ageMs(), redis),
  };
}

/** A bot that is one of a fixture's `players`: it has that client's token and ticket. */
export const botAs = (server, match, { token, ticket }, ...args) =>
  server.bot(match, '--token', token, '--ticket-file', `${folder({ ticket })}/ticket`, ...args);

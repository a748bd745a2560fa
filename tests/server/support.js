// What the server's tests share: a test game, the admin API, and a receiver of webhooks.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { createServer } from 'node:http';

import { Webhook } from 'standardwebhooks';

import { mintToken } from '../support/mint-token.js';
import {
  BUILD, FREE_PORTS, Process, VOLLEYD, folder, listening, until,
} from '../support/processes.js';

export const KEY = '0123456789abcdef'.repeat(4);
export const ADMIN_SECRET = 'correct-horse-battery';
export const WEBHOOK_SECRET = `whsec_${Buffer.alloc(32, 'secret').toString('base64')}`;

export const secretFile = (text) => `${folder({ secret: `${text}\n` })}/secret`;
export const adminFlags = () => ['--admin-secret-file', secretFile(ADMIN_SECRET)];
export const keyFlags = () => ['--key-file', secretFile(KEY)];

export const gameModule = (name = 'tally-2') => `${BUILD}/tests/server/${name}.so`;
export const filesIn = (data, suffix) => readdirSync(data).filter((name) => name.endsWith(suffix));
export const tokenFor = (match, seat, player) =>
  mintToken(KEY, { match, seat, player, expires: 4e9 });
export const pair = (server, match, ...args) =>
  [1, 2].map((seed) => server.bot(match, '--seed', seed, '--progress', ...args));
export const count = (server, event, test = () => true) =>
  server.lines.filter((line) => line.event === event && test(line)).length;

/** Gives a server ways to call its admin API. `admin` gives a response, and `ask` its JSON. */
export function withAdmin(server) {
  server.admin = (path, method = 'GET', body = undefined) => fetch(`${server.url}admin/${path}`, {
    method,
    body: typeof body === 'string' ? body : JSON.stringify(body),
    headers: { authorization: `Bearer ${ADMIN_SECRET}`, connection: 'close' },
  });

  // A slow machine can make the store miss a deadline. Only a POST is not safe to repeat.
  server.ask = async (path, method, body) => {
    const response = await until(async () => {
      const answer = await server.admin(path, method, body);
      return (answer.status !== 503 || method === 'POST') && answer;
    }, `an answer to ${path}`);
    assert.ok(response.ok, await response.clone().text());
    return response.json();
  };
  server.create = (name, more) => server.ask('matches', 'POST', { name, ...more });

  // Results are answered by the disk's thread, so by then what came before is in its files.
  server.passes = async (name, tick) => {
    await until(async () => (await (await server.admin(`matches/${name}`)).json()).tick >= tick);
    await server.ask('results');
  };
  server.endOnceRejoined = async (name) => {
    await until(() => count(server, 'rejoined', (line) => line.match === name) >= 2);
    await server.passes(name, (await server.ask(`matches/${name}`)).tick + 60);
    await server.ask(`matches/${name}`, 'DELETE');
  };
  return server;
}

/**
 * `wrapper` is a command that runs the server in its own place, as `setarch -R` does. However busy
 * the machine is, the server has room, unless it is given --busy-percent.
 */
export function serveAdmin(args, env, wrapper = []) {
  const [path, ...rest] = [...wrapper, VOLLEYD, ...FREE_PORTS, ...adminFlags(), ...args];
  const server = new Process(path, rest, { env: { VOLLEY_BUSY_PERCENT: 100, ...env } });
  return listening(server).then(withAdmin);
}

/** A server for the game of tally.c, whose bots play it too. */
export async function serveTally(args, env, wrapper) {
  const server = await serveAdmin(['--game', gameModule(), ...args],
    { TALLY_SERVER: process.pid, ...env }, wrapper);
  const { bot } = server;
  server.bot = (match, ...rest) => bot(match, '--game', gameModule(), ...rest);
  return server;
}

/** A seed with which tally.c fails in that call, in that way, in the server's own process. */
export const faultySeed = (call, fault) => String(666_000
  + 10 * ['none', 'create', 'configure', 'step', 'restore', 'stats'].indexOf(call)
  + ['crash', 'exit', 'hang', 'abort', 'overflow', 'block', '_exit', 'quick_exit'].indexOf(fault));

export const of = (match) => (line) => line.match === match;
export const isReady = async (server) => (await fetch(`${server.url}readyz`)).ok;

/** Sets each match up, and ends it at once. */
export async function endMatches(server, names, setup) {
  for (const name of names) {
    await server.create(name, setup);
    await server.ask(`matches/${name}`, 'DELETE');
  }
}

/** Tokens from the admin API for ada and bo. `claimsOf` gives a seat's other claims. */
export const mintPair = (server, match, claimsOf = () => ({})) =>
  Promise.all(['ada', 'bo'].map(async (player, seat) =>
    (await server.ask('tokens', 'POST', { match, seat, player, ...claimsOf(seat) })).token));

export const botsWith = (server, match, tokens, ...args) =>
  tokens.map((token) => server.bot(match, '--token', token, '--progress', ...args));

/** A page of results, or nothing while the server restarts or answers 503. */
export async function tryResults(server, cursor = 0) {
  const response = await server.admin(`results?after=${cursor}`).catch(() => undefined);
  if (!response || response.status === 503) return undefined;
  assert.equal(response.status, 200);
  return response.json();
}

/** Waits for a result of this name that passes the test, and requires that it has no other. */
export async function awaitResult(server, match, test = () => true) {
  const results = await until(async () => {
    const found = (await tryResults(server))?.filter(of(match));
    return found?.some(test) && found;
  }, `a result of ${match}`);
  assert.equal(results.length, 1, JSON.stringify(results));
  return results[0];
}

const limitFileSize = (server, size) =>
  execFileSync('prlimit', [`--pid=${server.child.pid}`, `--fsize=${size}:`]);

/** Makes each of the server's writes to a file fail, as on a full disk, until `freeDisk`. */
export const fillDisk = (server) => limitFileSize(server, 1);
export const freeDisk = (server) => limitFileSize(server, 'unlimited');

/**
 * Verifies each webhook as a backend would. `answer` gives the status for one, or nothing if it
 * leaves the `response` open or ends it itself. Those that were answered with 2xx are `taken`.
 */
export async function receiver({ port = 0, create = createServer, answer = () => 204,
  verify = (body, headers) => new Webhook(WEBHOOK_SECRET).verify(body, headers) } = {}) {
  const hooks = { attempts: [], taken: [], answer };
  const server = create(async (request, response) => {
    let body = '';
    for await (const piece of request.setEncoding('utf8')) body += piece;
    const event = verify(body, request.headers);
    const attempt = { id: request.headers['webhook-id'], request, response, body, event, ...event,
      time: performance.now() };
    hooks.attempts.push(attempt);
    const status = hooks.answer(attempt);
    if (status < 300) hooks.taken.push(attempt);
    if (status) response.writeHead(status).end();
  }).unref();
  server.on('connection', (socket) => socket.unref());
  await once(server.listen(port, '127.0.0.1'), 'listening');
  hooks.port = server.address().port;
  hooks.took = (type, test = () => true) =>
    until(() => hooks.taken.find((hook) => hook.type === type && test(hook.data)), type);
  return hooks;
}

export const webhookFlags = (url) =>
  ['--webhook', url, '--webhook-secret-file', secretFile(WEBHOOK_SECRET)];

/** With this environment, libfaketime sets a server's time of day, and leaves its timers alone. */
export const FAKE_TIME = {
  LD_PRELOAD: '/usr/$LIB/faketime/libfaketimeMT.so.1',
  FAKETIME_DONT_FAKE_MONOTONIC: 1,
  NO_FAKE_STAT: 1,
};

/** A server for the game of tests/net/shop.c, whose bots play it too. */
export const shopModule = (version = 1) => `${BUILD}/tests/net/shop-${version}.so`;
export async function serveShop(args = [], module = shopModule()) {
  const server = await serveAdmin(['--game', module, ...args]);
  const { bot } = server;
  server.bot = (match, ...rest) => bot(match, '--game', module, '--progress', ...rest);
  server.download = async (path) => {
    const response = await server.admin(path);
    assert.equal(response.status, 200, await response.clone().text());
    return Buffer.from(await response.arrayBuffer());
  };
  return server;
}

// What the fleet's tests and its benchmark share: a real Redis, and servers that use it.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { connect, createServer } from 'node:net';

import {
  awaitResult, count, gameModule, isReady, pair, serveAdmin, serveShop, serveTally,
} from '../server/support.js';
import {
  Process, agree, folder, lastingPort, reached, shortPack, until, volley,
} from '../support/processes.js';

const REDIS_SERVER = process.env.REDIS_SERVER ?? 'redis-server';

/** Keeps nothing on disk, so it is empty after a `restart`. */
export async function startRedis(...args) {
  const port = await lastingPort();
  const redis = { port, url: `redis://127.0.0.1:${port}` };
  redis.start = async () => {
    redis.process = new Process(REDIS_SERVER,
      ['--bind', '127.0.0.1', '--port', port, '--save', '', '--dir', folder(), ...args]);
    await until(() => redis.process.stdout.includes('Ready to accept'), 'redis-server');
  };
  redis.signal = (signal) => redis.process.child.kill(signal);
  redis.ask = (...words) =>
    execFileSync('redis-cli', ['-p', port, ...words], { encoding: 'utf8' }).trim();
  await redis.start();
  return redis;
}

/** Stands between one server and Redis, and can be made to carry nothing. */
export async function cable(redis) {
  const state = { cut: false };
  const proxy = createServer((near) => {
    const far = connect(redis.port, '127.0.0.1');
    let spoilt = false;
    for (const [from, to] of [[near, far], [far, near]]) {
      from.unref().on('data', (bytes) => {
        spoilt ||= state.cut;
        if (!spoilt) to.write(bytes);
      });
      from.on('error', () => {}).on('close', () => to.destroy());
    }
  }).unref();
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  return Object.assign(state, { url: `redis://127.0.0.1:${proxy.address().port}` });
}

// However busy the machine is, these servers have room.
const NEVER_BUSY = ['--busy-percent', 100];
const flags = (redis, args) => ['--fleet', redis.url, ...NEVER_BUSY, ...args];

/** A server of the test game that need not be in a fleet. */
export const serveWithRoom = (args, env) => serveTally([...NEVER_BUSY, ...args], env);

/** A set-up of the test game that one player begins, and that is won soon after a second comes. */
export const WON_BY_SECOND_PLAYER = { min_players: 1, settings: { needs_both: true, ticks: 30 } };

/** Flags for a shooter whose players can neither win nor lose while a test lasts. */
export const endlessPackFlags = () => ['--pack', shortPack(30_000)];

/** A server of the test game, which is in the fleet by the time that this returns. */
export async function join(redis, args = [], env = {}, wrapper = []) {
  const server = await serveTally(flags(redis, args), env, wrapper);
  await server.event('fleet_up');
  return server;
}

/** The same for the built-in game. */
export async function joinShooter(redis, args = [], env = {}) {
  const server = await serveAdmin(flags(redis, args), env);
  await server.event('fleet_up');
  return server;
}

/** The same for the game of tests/net/shop.h. */
export async function joinShop(redis, args = []) {
  const server = await serveShop(flags(redis, args));
  await server.event('fleet_up');
  return server;
}

export const acquainted = (servers) => until(async () =>
  (await Promise.all(servers.map((server) => server.metric('fleet_peers'))))
    .every((peers) => peers >= servers.length - 1), 'the servers to see each other');

export const mended = (servers) => until(async () =>
  (await Promise.all(servers.map(isReady))).every(Boolean), 'the fleet to mend');

/** Waits until Redis has the ticks that the server has journaled so far. */
export const journaled = (server) =>
  until(async () => await server.metric('fleet_unwritten_bytes') === 0, 'the journals');

/** Waits until Redis knows that this many tokens have got into a match which began. */
export const tokensSpent = (redis, tokens) => until(() =>
  redis.ask('hvals', 'volley:{default}:ledger').match(/^\w+ \d+ \w{16} 1 /gm)?.length >= tokens);

/**
 * Waits until each server, all of which must live, has seen how the others are now. The first
 * renewal may be on its way already. The second writes each advert, the third reads the others',
 * and the fourth is sent only after that answer.
 */
export async function advertsSpread(redis) {
  const leases = () => redis.ask('zrange', 'volley:{default}:leases', 0, -1, 'withscores')
    .match(/.+\n\d+/g);
  for (let round = 0; round < 4; round++) {
    const before = leases();
    await until(() => leases().every((lease) => !before.includes(lease)), 'renewals');
  }
}

/** `argsOf` is called for each server, so that each can have a folder of its own. */
export async function startFleet(size, argsOf = () => [], start = join) {
  const redis = await startRedis();
  const servers = await Promise.all(Array.from({ length: size }, (_, index) =>
    start(redis, argsOf(index))));
  await acquainted(servers);
  await mended(servers);
  return { redis, servers };
}

export const total = (servers, event, test) =>
  servers.reduce((sum, server) => sum + count(server, event, test), 0);

/** The first of these servers to log the event, and its line. */
export const firstTo = (servers, event, test = () => true) => until(() => servers
  .map((server) => [server, server.lines.find((line) => line.event === event && test(line))])
  .find(([, line]) => line), event);

export const tickOf = (bot) => bot.lines.at(-1)?.confirmed_tick ?? 0;

/** Waits until the bots have each come back this often, and have then played on. */
export async function playOn(bots, reconnects = 0) {
  await until(() => bots.every((bot) => bot.lines.at(-1)?.reconnects >= reconnects));
  const ticks = bots.map(tickOf);
  await until(() => bots.every((bot, index) => tickOf(bot) > ticks[index] + 30), 'more ticks');
}

export async function onlyResult(server, match) {
  const results = (await server.ask('results?after=0')).filter((result) => result.match === match);
  assert.equal(results.length, 1);
  return results[0];
}

export async function download(server, path) {
  const response = await server.admin(path);
  assert.equal(response.status, 200, path);
  return Buffer.from(await response.arrayBuffer());
}

const ENDLESS = { settings: { ticks: 1e6 } };

export async function begin(server, name = 'm') {
  await server.create(name, ENDLESS);
  const bots = pair(server, name);
  await Promise.all(bots.map((bot) => reached(bot, 60)));
  await journaled(server);
  return bots;
}

/** Ends the match, and requires that its players, its one result and its replay agree. */
export async function finish(server, bots, name = 'm', game = ['--game', gameModule()]) {
  await server.ask(`matches/${name}`, 'DELETE');
  const [{ hash, confirmed_tick: tick, desyncs }] = await agree(...bots);
  const result = await awaitResult(server, name);
  assert.deepEqual([result.hash, result.tick, result.desyncs, desyncs], [hash, tick, 0, 0]);
  const path = `${folder()}/match.vrp`;
  writeFileSync(path, await download(server, `replays/${result.replay}`));
  assert.match(await volley('replay', 'verify', ...game, path).output(),
    new RegExp(`all ${tick} ticks agree`));
  assert.equal((await volley('replay', 'hashes', ...game, path).result()).hash, hash);
  return result;
}

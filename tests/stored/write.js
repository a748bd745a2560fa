// Makes a fixture of what the programs in BUILD_DIR store; support.js describes one. Run it for
// each release that changes a stored format, and leave the earlier fixtures as they are.
//
// Usage: node tests/stored/write.js FOLDER [--fleet]
import { isUtf8 } from 'node:buffer';
import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { cpSync, readdirSync, writeFileSync } from 'node:fs';

import { startRedis } from '../fleet/support.js';
import { keyFlags, receiver, serveAdmin, webhookFlags } from '../server/support.js';
import { agree, folder, shortPack, stopAll, until, volley } from '../support/processes.js';
import { botAs } from './support.js';

// The unfinished match has passed its first keyframe, and is a few seconds from its victory.
const [KEPT_TICK, KILL_TICK, LAST_TICK] = [1830, 1950, 2100];

const [path, mode] = process.argv.slice(2);

const DUMP_SCRIPT = `
  local commands = {}
  local function add(...) table.insert(commands, { ... }) end
  local keys = redis.call('KEYS', '*')
  table.sort(keys)
  for _, key in ipairs(keys) do
    local kind = redis.call('TYPE', key).ok
    if kind == 'string' then
      add('SET', key, redis.call('GET', key))
    elseif kind == 'hash' then
      local flat = redis.call('HGETALL', key)
      for at = 1, #flat, 2 do add('HSET', key, flat[at], flat[at + 1]) end
    elseif kind == 'zset' then
      local flat = redis.call('ZRANGE', key, 0, -1, 'WITHSCORES')
      for at = 1, #flat, 2 do add('ZADD', key, flat[at + 1], flat[at]) end
    else
      add('RPUSH', key, unpack(redis.call('LRANGE', key, 0, -1)))
    end
    local life_s = redis.call('TTL', key)
    if life_s > 0 then add('EXPIRE', key, string.format('%.0f', life_s)) end
  end
  return cjson.encode(commands)`;

function dumpRedis(redis) {
  const dump = execFileSync('redis-cli', ['-p', redis.port, 'EVAL', DUMP_SCRIPT, 0]);
  const wordOf = (bytes) =>
    (isUtf8(bytes) ? bytes.toString() : { base64: bytes.toString('base64') });
  const lines = JSON.parse(dump.toString('latin1')).map((command) =>
    JSON.stringify(command.map((word) => wordOf(Buffer.from(word, 'latin1')))));
  return `[\n${lines.join(',\n')}\n]\n`;
}

async function setUp(server, name, more) {
  const created = await server.create(name, more);
  const players = await Promise.all(['ada', 'Zoë'].map(async (player, seat) => {
    const data = { hero: ['knight', 'archer'][seat] };
    const { token } = await server.ask('tokens', 'POST',
      { match: name, seat, player, data, expires: 4e9 });
    return { player, data, token, ticket: randomBytes(16).toString('hex') };
  }));
  const { instance, pack, seed, settings } = created;
  return { match: name, instance, pack, seed, settings, players };
}

const [data, longPack] = [folder(), `${folder()}/long`];
cpSync(shortPack(60), `${path}/short`, { recursive: true });
cpSync(shortPack(LAST_TICK), longPack, { recursive: true });
const redis = mode === '--fleet' && await startRedis();
const hooks = await receiver({ answer: () => 500 });
const server = await serveAdmin(['--data', data, '--pack', longPack, '--pack', `${path}/short`,
  '--busy-percent', 100, ...keyFlags(), ...webhookFlags(`http://127.0.0.1:${hooks.port}/`),
  ...(redis ? ['--fleet', redis.url] : [])]);
if (redis) await server.event('fleet_up');

const unfinished = await setUp(server, 'unfinished',
  { pack: 'long', seed: '18446744073709551615', settings: { difficulty: 'hard' } });
for (const player of unfinished.players) botAs(server, unfinished.match, player);

const won = await setUp(server, 'won');
await agree(...won.players.map((player) => botAs(server, won.match, player)));
const desynced = await setUp(server, 'désynchronisé', { settings: { lives: 9 } });
await agree(...desynced.players.map((player, seat) =>
  botAs(server, desynced.match, player, ...(seat === 0 ? ['--corrupt-at', 20] : []))));
await server.create('cancelled');
await server.ask('matches/cancelled', 'DELETE');
const waiting = await setUp(server, 'waiting', { seed: '42', settings: { difficulty: 'easy' } });

await server.passes(unfinished.match, KILL_TICK);
const [results, bundles] = [await server.ask('results?after=0'), await server.ask('bundles')];
await until(async () =>
  new Set(hooks.attempts.map(({ id }) => id)).size === await server.metric('webhooks_owed'));
await server.stop();

const replay = readdirSync(data).find((name) =>
  name.endsWith('.vrp') && !results.some((result) => result.replay === name));
const { hash } = await volley('replay', 'state', `${data}/${replay}`, '--tick', KEPT_TICK).result();
const { started } = await volley('replay', 'info', '--json', `${data}/${replay}`).result();
const expected = {
  killed_unix_ms: Date.now(),
  results,
  bundles,
  webhooks: Object.fromEntries(hooks.attempts.map(({ id, body }) => [id, body])),
  finished: [won, desynced],
  waiting,
  unfinished: { ...unfinished, kept: { tick: KEPT_TICK, hash, started } },
};
cpSync(data, `${path}/data`, { recursive: true });
writeFileSync(`${path}/expected.json`, `${JSON.stringify(expected, null, 2)}\n`);
if (redis) writeFileSync(`${path}/redis.json`, dumpRedis(redis));
await stopAll();

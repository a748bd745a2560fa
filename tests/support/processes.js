// Real processes for the end-to-end tests and the benchmarks.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { randomInt, randomUUID } from 'node:crypto';
import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';

export const BUILD = resolve(process.env.BUILD_DIR ?? 'build');

/** A newer compiler has new warnings, so they are errors only with STRICT=1, as in CI. */
export const WERROR = process.env.STRICT ? '-Werror' : '-Wno-error';
export const VOLLEY = `${BUILD}/volley`;
export const VOLLEYD = `${BUILD}/volleyd`;

// Only a guard against a hang.
const PATIENCE_MS = 90_000;

// The tests' servers are on loopback, where a proxy of this machine's would not find them.
for (const name of Object.keys(process.env)) if (/_proxy$/i.test(name)) delete process.env[name];

const running = new Set();
const started = [];
const folders = [];

export async function until(test, what = test) {
  for (const end = performance.now() + PATIENCE_MS; performance.now() < end; await sleep(20)) {
    const found = await test();
    if (found) return found;
  }
  const lastWords = started.slice(-8).map(({ child, stdout, stderr }) =>
    `$ ${child.spawnargs.join(' ')}\n${stdout.slice(-600)}${stderr.slice(-600)}`);
  assert.fail(`gave up waiting for ${what}\n${lastWords.join('')}`);
}

export class Process {
  /** What it has printed that is JSON. */
  lines = [];
  stdout = '';
  stderr = '';

  constructor(path, args, { input, env, cwd } = {}) {
    this.path = path;
    // By default a server's data and a client's cache are the user's, so each process has its own.
    const state = join(tmpdir(), `volley-state-${randomUUID()}`);
    folders.push(state);
    this.child = spawn(path, args.map(String),
      { env: { ...process.env, XDG_STATE_HOME: state, XDG_CACHE_HOME: state, ...env }, cwd });
    this.child.stdin.on('error', () => {}).end(input);
    this.child.stderr.setEncoding('utf8').on('data', (text) => (this.stderr += text));
    createInterface(this.child.stdout).on('line', (line) => {
      this.stdout += `${line}\n`;
      if (/^\{.*\}$/.test(line)) this.lines.push(JSON.parse(line));
    });
    running.add(this);
    started.push(this);
    this.status = once(this.child, 'close').then(([status]) => {
      running.delete(this);
      return status;
    });
  }

  event(name, test = () => true) {
    return until(() => {
      const found = this.lines.find((line) => line.event === name && test(line));
      assert.ok(found || running.has(this), `it exited before '${name}': ${this.stderr}`);
      return found;
    }, name);
  }

  async output(status = 0) {
    assert.equal(await this.status, status, this.stderr + this.stdout.slice(-2000));
    return this.stdout;
  }

  async result(status = 0) {
    await this.output(status);
    return this.lines.at(-1);
  }

  async fails(status, pattern) {
    await this.output(status);
    assert.match(this.stderr, pattern);
  }

  stop(signal = 'SIGKILL') {
    this.child.kill(signal);
    return this.status;
  }
}

export async function stopAll() {
  await Promise.all([...running].map((each) => each.stop()));
  for (const path of folders.splice(0)) rmSync(path, { recursive: true, force: true });
}

/** A new folder with these files. Its name has a space and an accent, as users' do. */
export function folder(files = {}) {
  const path = mkdtempSync(join(tmpdir(), 'volley é '));
  for (const [name, text] of Object.entries(files)) writeFileSync(join(path, name), text);
  folders.push(path);
  return path;
}

/** A pack that is won after about this many ticks, by ships that cannot be hit. */
export const shortPack = (ticks) => folder({
  'game.json': '{"playlist": [{"run": "main", "rest_ticks": 0}], "ship": {"safe_ticks": 36000}}',
  'main.bs': `(defn shoot [] (fan 9 :speed 2))
    (defn main [] (repeat ${ticks / 10} (shoot) (wait 10)))`,
});

/** A pack that outlasts any test, however slow the machine is. */
export const longPack = () => shortPack(36_000);

export const volley = (...args) => new Process(VOLLEY, args);

/** Waits for a server's first line, and gives it ways to be asked things. */
export async function listening(server) {
  const { port, http_port: httpPort, admin_port: adminPort } = await server.event('listening');
  const metricsUrl = `http://127.0.0.1:${adminPort || httpPort}/metrics`;
  const url = `http://127.0.0.1:${httpPort}/`;
  const address = `127.0.0.1:${port}`;
  return Object.assign(server, {
    port, httpPort, url, address,
    bot: (match, ...args) =>
      volley('bot', '--connect', address, '--match', match, '--json', ...args),
    async metric(name) {
      const lines = (await (await fetch(metricsUrl)).text()).split('\n');
      return Number(lines.find((line) => line.startsWith(`volley_${name} `)).split(' ')[1]);
    },
  });
}

export const FREE_PORTS = ['--port', 0, '--http-port', 0];

const LASTING_PORTS = [10_000, 20_000];
const CLAIM_OFFSET = 12_000;

/**
 * Whether no test has claimed this port. A claim is a socket on another port, and ends with its
 * file. An abstract socket would not do: Debian 12's Node.js gives them all one name.
 */
async function claim(port) {
  const socket = createSocket('udp4').unref().bind(port + CLAIM_OFFSET, '127.0.0.1');
  return once(socket, 'listening').then(() => true, () => false);
}

/** A free port below those that the system hands out, so it stays free while its server is down. */
export async function lastingPort() {
  for (;;) {
    const port = randomInt(...LASTING_PORTS);
    if (!await claim(port)) continue;
    const sockets =
      [createSocket('udp4').bind(port, '127.0.0.1'), createServer().listen(port, '127.0.0.1')];
    const tries = await Promise.allSettled(sockets.map((socket) => once(socket, 'listening')));
    await Promise.all(sockets.map((socket) => new Promise((done) => socket.close(done))));
    if (tries.every(({ status }) => status === 'fulfilled')) return port;
  }
}

/** The HOST:PORT of a UDP socket that never answers, as a dead server does not. */
export async function silentAddress() {
  const socket = createSocket('udp4').unref();
  await once(socket.bind(0, '127.0.0.1'), 'listening');
  return `127.0.0.1:${socket.address().port}`;
}

export const volleyd = (args, env) => new Process(VOLLEYD, [...FREE_PORTS, ...args], { env });

export const serve = (...args) => listening(volleyd(args));

/** With these, every match has one seed, and none is refused because the machine is busy. */
export const SEEDED = ['--seed', 1, '--busy-percent', 100];

export const serveSeeded = (...args) => serve(...SEEDED, ...args);

/** Waits for the bots to finish, and requires that they agree. */
export async function agree(...bots) {
  const results = await Promise.all(bots.map((bot) => bot.result()));
  for (const { hash, confirmed_tick: tick } of results) {
    assert.deepEqual([tick, hash], [results[0].confirmed_tick, results[0].hash]);
  }
  return results;
}

export const reached = (bot, tick) => until(() => bot.lines.at(-1)?.confirmed_tick >= tick);

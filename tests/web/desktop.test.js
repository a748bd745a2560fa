// volley-play as a process: in a real window, with no display at all, and into a sound file.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, readdirSync, statSync, writeFileSync } from 'node:fs';
import { constants } from 'node:os';
import { afterEach, test } from 'node:test';

import {
  BUILD, Process, folder, serve, silentAddress, stopAll, until,
} from '../support/processes.js';
import {
  FIRE, LEFT, assertJoiningSound, bomb, emptyPack, holds, openDisplay, serveGame,
} from './support.js';

afterEach(stopAll);

const SOUND_HZ = 22050;
const REPLAY = 'tests/fixtures/desync-1/match.vrp';

const play = (args, env) => new Process(`${BUILD}/clients/desktop/volley-play`, args, {
  env: { XDG_DATA_HOME: folder(), SDL_AUDIODRIVER: 'dummy', SDL_VIDEODRIVER: 'dummy', ...env },
});

function catchesSigterm({ child }) {
  const [, mask] = readFileSync(`/proc/${child.pid}/status`, 'utf8').match(/^SigCgt:\s*(\w+)/m);
  return (BigInt(`0x${mask}`) >> BigInt(constants.signals.SIGTERM - 1)) & 1n;
}

/** Starts volley-play in a small window with the focus. `keys` runs xdotool. */
async function openWindow(args, variables) {
  const display = await openDisplay();
  const env = { DISPLAY: display.name, SDL_VIDEODRIVER: 'x11', LC_ALL: 'C.UTF-8', ...variables };
  const keys = (...commands) =>
    String(execFileSync('xdotool', commands, { env: { ...process.env, ...env }, timeout: 60_000 }));
  const program = play(args, env);
  keys('search', '--sync', '--onlyvisible', '--name', 'Volley',
    'windowsize', '--sync', '356', '299', 'windowfocus', '--sync');
  return {
    keys,
    title: () => keys('getwindowfocus', 'getwindowname'),
    async quit() {
      keys('key', 'Escape');
      await program.output();
      await display.close();
    },
  };
}

test('volley-play sets a match up, names the partner, takes keys and keeps a score', async () => {
  const home = folder();
  const server = await serveGame('--pack', 'aurora');
  const addresses = `${await silentAddress()},${server.address}`;
  const { keys, title, quit } = await openWindow(['--connect', addresses, '--match', 'm',
    '--seat', 1, '--difficulty', 'easy', '--lives', 99], { XDG_DATA_HOME: home });
  await until(() => (keys('key', 'Return'), server.lines.some((line) => line.seat === 1)));
  const bot = server.bot('m', '--player', 'Zoë', '--progress');
  await until(() => title().includes('m, with Zoë'));
  await until(() => bot.lines.length > 0);
  keys('keydown', 'a', 'keydown', 'space');
  await holds(server, 1, LEFT | FIRE);
  await bomb(server, 1, () => keys('key', 'x'));
  await until(() => bot.lines.at(-1).team_score > 0);
  keys('key', 'p');
  await server.event('paused');
  await until(() => existsSync(`${home}/volley/best-score`));
  await quit();
  await server.ask('matches/m', 'DELETE');

  assert.deepEqual((await server.event('ended')).settings, { difficulty: 'easy', lives: 99 });
  assert.ok(Number(readFileSync(`${home}/volley/best-score`, 'utf8')) > 0);
});

test('another pack has a best score of its own', async () => {
  const home = folder();
  mkdirSync(`${home}/volley`);
  writeFileSync(`${home}/volley/best-score`, '1\n');
  const server = await serveGame('--pack', 'destroids', '--pack', 'aurora');
  const { keys, quit } = await openWindow(['--connect', server.address, '--match', 'm',
    '--pack', 'destroids', '--lives', 99], { XDG_DATA_HOME: home });
  await until(() => (keys('key', 'Return'), server.lines.some((line) => line.event === 'joined')));
  const bot = server.bot('m', '--progress');
  await until(() => bot.lines.at(-1)?.team_score > 1);
  keys('key', 'p');
  await until(() => readdirSync(`${home}/volley`).some((name) => /^best-score-\w{16}$/.test(name)));
  await quit();
  assert.equal(readFileSync(`${home}/volley/best-score`, 'utf8'), '1\n');
});

test('with no display volley-play says so, and takes no seat', async () => {
  const server = await serve();
  const headless = { DISPLAY: undefined, WAYLAND_DISPLAY: undefined, SDL_VIDEODRIVER: undefined };
  await play([], headless).fails(1, /no display/);
  await play([], { ...headless, SDL_VIDEODRIVER: 'x11' }).fails(1, /no display/);
  await play(['--connect', server.address, '--match', 'm', '--spectate'], headless)
    .fails(1, /no display/);
  assert.deepEqual(server.lines.filter((line) => line.match), []);
});

test('wrong settings and files are refused before a window opens', async () => {
  await play(['--difficulty', 'brutal']).fails(2, /easy/);
  await play(['--lives', 0]).fails(2, /--lives/);
  await play(['--replay', REPLAY, '--lives', 3]).fails(2, /--replay/);
  await play(['--pack', 'nonesuch']).fails(1, /nonesuch/);
  await play(['--replay', 'README.md']).fails(1, /README\.md: this is not a replay/);
});

test('a replay that is cut short plays, with a warning', async () => {
  const cut = `${folder({ 'cut.vrp': readFileSync(REPLAY).subarray(0, -100) })}/cut.vrp`;
  const program = play(['--replay', cut]);
  await until(() => /cut\.vrp: .*cut short/.test(program.stderr));
  // The warning comes before SDL has started, which turns SIGTERM into a request to quit.
  await until(() => catchesSigterm(program));
  assert.equal(await program.stop('SIGTERM'), 0);
});

test('what volley-play sends to the speaker has the right pitch and level', async () => {
  const data = folder();
  const { keys, quit } = await openWindow(['--pack', emptyPack(), '--two-players'],
    { SDL_AUDIODRIVER: 'disk', SDL_DISKAUDIOFILE: `${data}/sound` });
  const read = () => {
    const bytes = readFileSync(`${data}/sound`);
    return new Float32Array(bytes.buffer, bytes.byteOffset, bytes.length >> 2);
  };
  await until(() => statSync(`${data}/sound`, { throwIfNoEntry: false })?.size > 0);
  assert.ok(read().every((sample) => sample === 0), 'the title is not silent');
  await until(() => (keys('key', 'Return'), read().slice(0, -SOUND_HZ / 2).some(Boolean)));
  await quit();
  assertJoiningSound(read(), SOUND_HZ);
});

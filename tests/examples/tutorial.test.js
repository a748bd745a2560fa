// The tutorial, followed to the letter, with a real browser.
import assert from 'node:assert/strict';
import { readFileSync, renameSync, writeFileSync } from 'node:fs';
import { after, test } from 'node:test';

import { lastingPort, until } from '../support/processes.js';
import { PATIENT_FLAGS, gameBrowser, shows } from '../web/support.js';
import { blocks, cleanUp, follow, newFolder, readPage } from './reader.js';

const browser = await gameBrowser();
after(cleanUp);

const TUTORIAL = readPage('own-game');
const [play, check, ...backend] = blocks(TUTORIAL, 'sh');
const [guns, boost] = blocks(TUTORIAL, 'lua');

const [port, httpPort] = [await lastingPort(), await lastingPort()];
const home = newFolder();
const flags = ['--port', port, '--http-port', httpPort, '--drain', 0, ...PATIENT_FLAGS].join(' ');
const onFreePorts = (script) => follow(script.replaceAll('7780', httpPort)
  .replace(/^volleyd /m, `volleyd ${flags} `)
  .replace(/^volley bot /m, `volley bot --connect 127.0.0.1:${port} `), {}, home);

function edit(from, to) {
  const path = `${home}/starfall/ships.lua`;
  const text = readFileSync(path, 'utf8');
  assert.match(text, from);
  writeFileSync(`${home}/edited`, text.replace(from, to));
  renameSync(`${home}/edited`, path);
}

const status = (page) => page.evaluate(() => window.volley?.session.status);
const isPlaying = async (page) => (await status(page))?.phase === 'playing';

test('two tabs play the game, and take edits and a mistake', async () => {
  // This adds a function through which the test can look at the match. Ships cannot be hurt from
  // here on, and the first wave comes only when a setting asks for it, so nothing ends this match.
  const spy = `echo 'function ships.spy() return { #world.shots, world.ships[1].x } end' >spy
    sed -i -e '/^local ships = {}/r spy' starfall/ships.lua
    sed -i 's/^game.join = .*/& game.spy = ships.spy/' starfall/main.lua
    sed -i 's/^local SAFE_TICKS = .*/local SAFE_TICKS = 1000000/' starfall/ships.lua
    sed -i 's/wait(60)/wait(last_wave == 1 and 60 or 1000000)/' starfall/main.lua
    grep -q 1000000 starfall/ships.lua; grep -q 1000000 starfall/main.lua\n`;
  const server = onFreePorts(play.replace(/^volleyd/m, `${spy}$&`));
  try {
    await server.event('listening');
    const first = await browser.open(`http://localhost:${httpPort}/`);
    await shows(first, 'Waiting for a partner');
    const second = await browser.open(`http://localhost:${httpPort}/`);
    await until(async () => await isPlaying(first) && isPlaying(second));
    const look = () => second.evaluate(() =>
      window.volley.game.sandbox(window.volley.session.state).callScript('spy'));

    edit(/^local GUNS = 1\n/m, guns);
    edit(/^local function fly.*\n/m, `$&${boost}`);
    await server.event('reloaded');
    await first.keyboard.down('Space');
    await until(async () => (await look())[0] >= 15, 'three volleys of five shots');
    await first.keyboard.down('Shift');
    await first.keyboard.down('a');
    await until(async () => (await look())[1] === 10, 'the ship at the left edge');

    edit(/player\.held\.b/, 'player.hold.b');
    await shows(second, /ships\.lua:\d+: attempt to index a nil value \(field 'hold'\)/);
    edit(/player\.hold\.b/, 'player.held.b');
    await second.locator('#problem').waitFor({ state: 'hidden' });
    for (const page of [first, second]) assert.equal((await status(page)).desyncs, 0);
    browser.expectNoise(/^log: /);
  } finally {
    await server.stop('SIGTERM');
  }
});

test('the tools pass it, and a backend sets a match up for a link and a bot', async () => {
  const reader = onFreePorts(check + backend.join('\n'));
  const [, link] = await until(() => /Ana's link: (\S+)\n/.exec(reader.stdout));
  const page = await browser.open(link);
  const said = await reader.output();
  assert.match(said, /boss\.bs/);
  assert.match(said, /"outcome":"victory","players":\["Ana","Bo"\],"team_score":1200/);
  assert.match(said, /"stats":\{"team":\{"wave":1\}/);
  assert.match(said, /all \d+ ticks agree/);
  await shows(page, 'Victory');
});

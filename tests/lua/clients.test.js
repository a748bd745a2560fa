// The stock page and volley-play show what a script draws, play its sounds and send its commands.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';

import { openScreen, run } from '../platforms/support.js';
import { BUILD, Process, folder, serve, until } from '../support/processes.js';
import { gameBrowser, measure } from '../web/support.js';

const browser = await gameBrowser();

// The picture is blue, with a red heart in its middle. A click sends a command, which makes the
// blue green and starts a sound. That comes again each second, since a client plays nothing in a
// frame that follows a stall. The right arrow then ends the match.
const pack = () => folder({
  'main.lua': `local g, clicks = volley.graphics, 0
    return {
      command = function(_, text) if text == 'left half' then clicks = clicks + 1 end end,
      step = function(players) if players[1].move_x == 1 then volley.finish('victory') end end,
      draw = function(view)
        g.color(clicks > 0 and 0x00FF00 or 0x0000FF)
        g.rectangle(0, 0, 640, 480)
        g.color(0xFF0000)
        g.image('heart.png', 320, 240, 4)
        if clicks > 0 then g.sound('ping.wav', volley.tick // 60) end
        if view.pressed.click and view.pointer_x < 320 then volley.send('left half') end
      end,
    }`,
  ...Object.fromEntries(['heart.png', 'ping.wav']
    .map((name) => [name, readFileSync(`examples/starfall/${name}`)])),
});

const [RED, GREEN, BLUE] = [0xFF0000, 0x00FF00, 0x0000FF];
const serveSolo = () => serve('--game', 'lua', '--pack', pack(), '--min-players', 1);

// The canvas can be read only in the frame that has drawn it, so this wraps the page's next one.
const readNextFrame = () => new Promise((resolve) => {
  const request = window.requestAnimationFrame;
  window.requestAnimationFrame = (draw) => {
    window.requestAnimationFrame = request;
    return request((now) => {
      draw(now);
      const pen = new OffscreenCanvas(9, 9).getContext('2d', { willReadFrequently: true });
      pen.drawImage(document.querySelector('canvas'), 0, 0, 9, 9);
      resolve([1, 4].map((at) => pen.getImageData(at, at, 1, 1).data)
        .map(([red, green, blue]) => red << 16 | green << 8 | blue));
    });
  };
});

test('in the page', async () => {
  const server = await serveSolo();
  const page = await browser.open(server.url, {
    prepare: (context) => context.addInitScript(() => {
      const { start } = AudioBufferSourceNode.prototype;
      window.played = [];
      AudioBufferSourceNode.prototype.start = function () {
        window.played.push(this.buffer.duration.toFixed(2));
        start.call(this);
      };
    }),
  });
  const coloursAre = (...wanted) => until(
    async () => String(await page.evaluate(readNextFrame)) === String(wanted),
    `the colours ${wanted}`);

  await coloursAre(BLUE, RED);
  await until(() => page.evaluate(() => window.volley.session.status.phase === 'playing'));
  await page.keyboard.press('x');
  await page.mouse.click(40, 180);
  await coloursAre(GREEN, RED);
  assert.equal(await until(() => page.evaluate(() => window.played[0]), 'a sound'), '0.18');
  await page.keyboard.down('ArrowRight');
  assert.equal((await server.event('ended')).outcome, 'victory');
});

test('in a window', async () => {
  const [server, screen, sound] = [await serveSolo(), await openScreen(), `${folder()}/sound`];
  const env = {
    DISPLAY: screen.display, SDL_VIDEODRIVER: 'x11', SDL_RENDER_DRIVER: 'software',
    SDL_AUDIODRIVER: 'disk', SDL_DISKAUDIOFILE: sound,
  };
  const window = new Process(`${BUILD}/clients/desktop/volley-play`,
    ['--game', 'lua', '--connect', server.address, '--match', 'm'], { env });
  const has = (...colours) => (pixels) => colours.every((colour) => pixels.includes(colour));
  const xdotool = (...args) => run('xdotool', args, { env });
  await screen.shows('lua-window', has(BLUE, RED));
  await xdotool('search', '--sync', '--name', 'Volley', 'windowfocus', '--sync');
  const ping = await until(async () => {
    await xdotool('mousemove', 100, 360, 'click', 1);
    const left = new Float32Array(new Uint8Array(readFileSync(sound)).buffer)
      .filter((_, index) => index % 2 === 0);
    const start = left.findIndex((sample) => Math.abs(sample) > 0.01);
    return start >= 0 && start + 3000 <= left.length && left.slice(start, start + 3000);
  }, 'a sound');
  await screen.shows('lua-window', has(GREEN, RED));
  await xdotool('keydown', 'Right');
  assert.equal((await server.event('ended')).outcome, 'victory');
  await xdotool('key', 'Escape');
  await window.output();
  await screen.close();

  const { pitch } = measure(ping, 44100);
  assert.ok(Math.abs(pitch / 880 - 1) < 0.03, `the ping is at ${pitch} Hz`);
});

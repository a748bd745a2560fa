// Plays a browser over WebSocket and a bot over ENet against a server that is running on this
// machine. Usage: node play-against.js PORT HTTP_PORT
import assert from 'node:assert/strict';

import { launchBrowser } from '../support/browser.js';
import { stopAll, until, volley } from '../support/processes.js';

const TICKS = 300;
const [port, httpPort] = process.argv.slice(2);
const browser = await launchBrowser(['--use-angle=swiftshader', '--enable-unsafe-swiftshader']);
try {
  const bot = volley('bot', '--connect', `127.0.0.1:${port}`, '--match', 'm', '--ticks', TICKS,
    '--json');
  const page = await browser.open(`http://127.0.0.1:${httpPort}/#match=m`);
  const status = () => page.evaluate((tick) => window.volley?.status(tick), TICKS);
  await until(async () => (await status())?.confirmed_tick >= TICKS);
  const { hash } = await bot.result();
  assert.equal((await status()).hash, hash);
  console.log(`A browser and a bot agree on tick ${TICKS}: ${hash}.`);
} finally {
  await stopAll();
  await browser.close();
}

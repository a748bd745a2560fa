// Plays a browser over WebSocket and a bot over ENet against a server that is running on this
// machine. Usage: node play-against.js PORT HTTP_PORT
import { launchBrowser } from '../support/browser.js';
import { stopAll, volley } from '../support/processes.js';
import { SOFTWARE_WEBGL, assertInStep, passes } from './support.js';

const TICKS = 300;
const [port, httpPort] = process.argv.slice(2);
const browser = await launchBrowser(SOFTWARE_WEBGL);
try {
  const bot = volley('bot', '--connect', `127.0.0.1:${port}`, '--match', 'm', '--progress',
    '--json');
  const page = await browser.open(`http://127.0.0.1:${httpPort}/#match=m`);
  await passes(page, TICKS);
  await assertInStep(page, bot);
  await bot.stop('SIGTERM');
  console.log(`A browser and a bot agree after ${TICKS} ticks.`);
} finally {
  await stopAll();
  await browser.close();
}

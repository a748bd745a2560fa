// docs/browser.md, followed to the letter: the tutorial's game in two browsers, each against the
// native client.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { appendFileSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { after, test } from 'node:test';

import { launchBrowser } from '../support/browser.js';
import { FREE_PORTS, Process, folder, listening, stopAll, until } from '../support/processes.js';
import { openStudio } from './studio.js';

const manual = readFileSync('docs/browser.md', 'utf8');
const block = (language) => manual.match(new RegExp(`\`\`\`${language}\n(.*?)\`\`\``, 's'))[1];

// Takes each browser's report. As Firefox's proxy, it is also where its own errands end.
const reports = {};
const collector = createServer(async (request, response) => {
  if (request.url === '/report') {
    const report = await json(request);
    reports[report.match] = report;
  }
  response.end();
});
await once(collector.listen(0, '127.0.0.1'), 'listening');
const { port: collectorPort } = collector.address();
after(() => stopAll().then(() => collector.close().closeAllConnections()));

const { project, shell } = await openStudio();
await shell(`volley new --game arena; cd arena
  ${block('sh')}
  cc -shared -fPIC -fvisibility=hidden -I"$PREFIX/include" -o arena.so rules.c
  cc -I"$PREFIX/include" -L"$LD_LIBRARY_PATH" -o client client.c rules.c -lvolley-client`).output();
const web = `${project}/arena/web`;
writeFileSync(`${web}/index.html`, block('html'));
writeFileSync(`${web}/main.js`, block('js'));

// The player: holds right and up, and tells what the page shows at the end.
appendFileSync(`${web}/index.html`, `<script type="module">
  import { session } from './main.js';
  for (const code of ['KeyD', 'ArrowUp']) dispatchEvent(new KeyboardEvent('keydown', { code }));
  const status = await session.ended;
  await new Promise(requestAnimationFrame);
  const row = document.querySelector('canvas').getContext('2d').getImageData(0, 240, 640, 1).data;
  const ORANGE = 0xFF00A5FF;
  const heroX = new Uint32Array(row.buffer).lastIndexOf(ORANGE);
  const report = { ...status, heroX, match: location.hash.slice(1), line: line.textContent };
  fetch('http://127.0.0.1:${collectorPort}/report',
    { method: 'POST', mode: 'no-cors', body: JSON.stringify(report) });
</script>`);

const server = await listening(shell(`cd arena
  exec volleyd ${FREE_PORTS.join(' ')} --game ./arena.so --web-root web --deadline 30`));

/** `open(url)` starts a browser on the page. */
async function playAgainstNative(match, open) {
  const native = shell(`exec arena/client ${server.address} ${match}`);
  await server.event('joined', (line) => line.match === match);
  await open(`${server.url}#${match}`);
  const [, hash] = (await native.output()).match(/hash (\w+)/);
  const report = await until(() => reports[match]);
  const result = await server.event('ended', (line) => line.match === match);

  assert.deepEqual([report.phase, report.confirmedHash, result.hash], ['over', hash, hash]);
  assert.deepEqual([result.desyncs, result.player_data[1]], [0, { hero: 'knight' }]);
  assert.match(report.line, /^over: Ana, Bo; [1-9]\d* bugs shot/);
  assert.ok(report.heroX > 440, `the hero is drawn at ${report.heroX}, and began at 427`);
}

test('in Chromium', async () => {
  const browser = await launchBrowser();
  try {
    await playAgainstNative('chromium', browser.open);
  } finally {
    await browser.close();
  }
});

test('in Firefox', async () => {
  const preferences = {
    'network.proxy.type': 1,
    'network.proxy.http': '127.0.0.1',
    'network.proxy.http_port': collectorPort,
    'network.proxy.ssl': '127.0.0.1',
    'network.proxy.ssl_port': collectorPort,
    'network.proxy.allow_bypass': false,
    'network.proxy.failover_direct': false,
    'network.dns.forceResolve': '127.0.0.1',
    'network.captive-portal-service.enabled': false,
    'network.connectivity-service.enabled': false,
    'network.trr.mode': 5,
    'datareporting.policy.dataSubmissionEnabled': false,
    'browser.startup.homepage_override.mstone': 'ignore',
    'browser.preonboarding.enabled': false,
  };
  const profile = folder({
    'user.js': Object.entries(preferences)
      .map(([name, value]) => `user_pref("${name}", ${JSON.stringify(value)});\n`).join(''),
  });
  let firefox;
  try {
    await playAgainstNative('firefox', (url) => {
      const flags = ['--headless', '--no-remote', '--profile', profile, url];
      firefox = new Process('firefox-esr', flags, { env: { HOME: profile } });
    });
  } finally {
    await firefox?.stop('SIGTERM');
  }
});

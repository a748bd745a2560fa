// docs/browser.md, followed to the letter: Arena in two browsers, each against the
// native client.
import assert from 'node:assert/strict';
import { appendFileSync, readFileSync, writeFileSync } from 'node:fs';
import { after, test } from 'node:test';

import { launchBrowser } from '../support/browser.js';
import { openFirefox, startCollector } from '../support/firefox.js';
import { FREE_PORTS, listening, stopAll, until } from '../support/processes.js';
import { openStudio } from './studio.js';
import { PATIENT_FLAGS } from './support.js';

const manual = readFileSync('docs/browser.md', 'utf8');
const block = (language) => manual.match(new RegExp(`\`\`\`${language}\n(.*?)\`\`\``, 's'))[1];

const collector = await startCollector();
after(() => stopAll().then(collector.close));

const { project, shell } = await openStudio();
await shell(`volley new --game arena; cd arena
  mkdir build; volley build -o build/arena rules.c
  ${block('sh')}
  cc -I"$PREFIX/include" -L"$LD_LIBRARY_PATH" -o client client.c -lvolley-client`).output();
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
  const report = { ...status, heroX, name: location.hash.slice(1), line: line.textContent };
  fetch('${collector.url}', { method: 'POST', mode: 'no-cors', body: JSON.stringify(report) });
</script>`);

const server = await listening(shell(`cd arena
  exec volleyd ${FREE_PORTS.join(' ')} --game build/arena.so --web-root web \
    ${PATIENT_FLAGS.join(' ')}`));

/** `open(url)` starts a browser on the page. */
async function playAgainstNative(match, open) {
  const native = shell(`cd arena/build; exec ../client ${server.address} ${match}`);
  await server.event('joined', (line) => line.match === match);
  await open(`${server.url}#${match}`);
  const [, hash] = (await native.output()).match(/hash (\w+)/);
  const report = await until(() => collector.reports[match]);
  const result = await server.event('ended', (line) => line.match === match);

  assert.deepEqual([report.phase, report.confirmedHash, result.hash], ['over', hash, hash]);
  assert.equal(result.desyncs, 0);
  assert.ok(result.stats.seats[1].health > 5, 'only a knight, as the page asks for, has more');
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
  let firefox;
  try {
    await playAgainstNative('firefox', (url) => (firefox = openFirefox(url, collector)));
  } finally {
    await firefox?.stop('SIGTERM');
  }
});

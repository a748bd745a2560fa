// The pattern testbed in real Chromium, from its own folder on a static host.
import assert from 'node:assert/strict';
import { after, afterEach, test } from 'node:test';

import { launchBrowser, serveFolder, watchForText } from '../support/browser.js';
import { BUILD, serve, stopAll, until } from '../support/processes.js';
import { PHONE, smallTargets } from '../web/support.js';

// With no graphics card, an emulated one draws a 2D canvas many times slower than plain code does.
const browser = await launchBrowser(['--disable-gpu']);
const host = await serveFolder(`${BUILD}/clients/web/testbed`, '/some/where/');
let page;
afterEach(() => page.context().close().then(browser.assertQuiet));
after(() => browser.close().finally(host.close).finally(stopAll));

const QUICK = '(defn main [] (forever (fire :speed 2) (wait 9)))';

async function open(script, prepare = () => {}) {
  page = await browser.open('about:blank',
    { viewport: { width: 900, height: 500 }, permissions: ['clipboard-read', 'clipboard-write'] });
  await prepare();
  await page.goto(`${host.url}#${script ? new URLSearchParams({ script }) : ''}`);
  await page.locator('#figures:not(:empty), #problem:not(:empty)').first().waitFor();
}

/** What the page shows. If it is paused, that is once it has caught up. */
async function figures() {
  const shown = await page.waitForFunction(() => {
    const { value, ariaBusy } = document.getElementById('figures');
    const paused = document.getElementById('play').textContent === 'Play';
    if (paused && ariaBusy === 'true') return false;
    return value.match(/tick (\d+) · (\d+) actors · hash (\w+)/);
  }, null, { polling: 10 });
  const [, tick, actors, hash] = await shown.jsonValue();
  return { tick: Number(tick), actors: Number(actors), hash };
}

const reaches = (test) => until(async () => {
  const found = await figures();
  return test(found) && found;
}, test);
const press = (name) => page.getByRole('button', { name, exact: true }).click();
const scrub = (tick) => page.getByLabel('Timeline').fill(String(tick));
const picture = () => page.locator('#field').evaluate((canvas) => canvas.toDataURL());
const slider = (name) => page.getByRole('slider', { name, exact: true });
const field = (name) => page.getByLabel(`${name}, as a number`);
const note = () => page.locator('#note').textContent();
const drafts = () => page.locator('#drafts option:not([hidden])').allTextContents();
const problem = () => page.getByRole('alert').textContent();
const script = async () => (await page.locator('.cm-line').allTextContents()).join('\n');
const holds = (text) => until(async () => (await script()) === text, text);

/**
 * Pauses on a tick that has not been played yet, as a long wait would have. The timeline stays at 0
 * until the script has loaded, so this may take several tries.
 */
const runTo = (tick) => until(async () => {
  await page.getByLabel('Timeline').evaluate((timeline, value) => {
    Object.assign(timeline, { max: value, value }).dispatchEvent(new Event('input'));
  }, tick);
  const found = await figures();
  return found.tick === tick && found;
}, `tick ${tick}`);

async function copyLink() {
  const confirmed = await watchForText(page, 'Copied');
  await press('Copy link');
  await confirmed();
}

async function write(text) {
  await page.getByLabel('The script').press('ControlOrMeta+a');
  await page.keyboard.insertText(text);
}

test('each example of the gallery runs', async () => {
  await open();
  const titles = await page.locator('#gallery option:not([hidden])').allTextContents();
  assert.equal(titles.length, 12);
  const pictures = new Set();
  for (const title of titles) {
    await page.getByLabel('Examples').selectOption(title);
    const { actors } = await runTo(130);
    assert.ok(actors > (title.includes('lasers') ? 0 : 4), title);
    assert.equal(await problem(), '', title);
    pictures.add(await picture());
  }
  assert.equal(pictures.size, 12);
});

test('the timeline pauses, steps, scrubs and rewinds to the same states', async () => {
  await open('(defn main [] (forever (fan 3 :speed (rand 2 5)) (wait 2)))');
  await reaches(({ tick }) => tick > 40);
  await press('Pause');
  const paused = await figures();
  await press('One tick on');
  assert.equal((await figures()).tick, paused.tick + 1);
  await press('One tick back');
  assert.deepEqual(await figures(), paused);
  await scrub(7);
  assert.deepEqual(Object.values(await figures()).slice(0, 2), [7, 1 + 4 * 3]);
  await scrub(paused.tick);
  assert.deepEqual(await figures(), paused);

  const plain = await picture();
  await page.getByLabel('Hit circles').check();
  await until(async () => (await picture()) !== plain);

  await write('(defn main [] (forever (fire :speed 0) (wait 1)))');
  await reaches(({ tick, actors }) => tick === paused.tick && actors === 1 + tick);
  await press('Rewind');
  await reaches(({ tick }) => tick === 0);
});

test('errors are marked in place, and the last good script runs on', async () => {
  await open('(defn main [] (forever (fire) (wait 9)))');
  await write('(defn main []\n  "🚀" (rign 3))');
  await page.getByRole('alert').getByText('did you mean `ring`').waitFor();
  assert.equal(await page.locator('.cm-lintRange-error').textContent(), 'rign');
  const { tick: before } = await figures();
  await reaches(({ tick }) => tick > before);

  await write('(defn main []\n(wait 5)\n(/ 1   0))');
  await page.getByRole('alert').getByText('division by zero').waitFor();
  await press('Format');
  await holds('(defn main []\n  (wait 5)\n  (/ 1 0))\n');
});

test('each of many inputs has a slider', async () => {
  const reads = Array.from({ length: 20 }, (_, i) => `(input 'i${i} 0.5)`).join(' ');
  await open();
  await write(`(defn main [] (ring (+ ${reads}) :speed 0))`);
  await slider('i19').waitFor();
  assert.equal(await page.getByRole('slider', { name: /^i\d+$/ }).count(), 20);
});

test('a slider sets its input, and the link holds the script', async () => {
  const text =
    "; é & <b>\n(defn main [] (wait-until (= (input 'rank 0.5) 1)) (ring 40 :speed 0))";
  await open();
  await write(text);
  await copyLink();
  const link = await page.evaluate(() => navigator.clipboard.readText());
  await page.goto('about:blank');
  await page.goto(link);
  await holds(text);
  await reaches(({ tick, actors }) => tick > 10 && actors === 1);
  await slider('rank').fill('1');
  await reaches(({ actors }) => actors === 40);
});

test('targets follow the mouse, or dodge by a bot', async () => {
  const once = (condition) => `(defn main [] (fork (forever (fire :speed 3) (wait 20)))
    (wait-until ${condition}) (ring 99 :speed 0))`;
  await open(once('(> (abs (- (target-x) 192)) 5)'));
  await reaches(({ actors }) => actors >= 99);

  await page.getByLabel('Player 1').selectOption('mouse');
  await page.getByLabel('Player 2').selectOption('bot');
  await write(once('(and (= (target-count) 2) (> (target-y :target 0) 400))'));
  await reaches(({ tick, actors }) => tick > 10 && actors < 99);
  const { width } = await page.locator('#field').boundingBox();
  await page.locator('#field').hover({ position: { x: width / 2, y: 5 } });
  await reaches(({ actors }) => actors >= 99);
});

test("a loop with no wait meets a pack's limits in the worker, and the editor lives", async () => {
  await open('(defn main [])');
  await page.getByLabel('The script').press('End');
  await page.keyboard.press('ArrowLeft');
  await page.keyboard.type(' (forever (ring 12');
  await holds('(defn main [] (forever (ring 12)))');
  await page.getByRole('alert').getByText('more than 100000 instructions').waitFor();
  assert.equal(page.workers().length, 1);
  await page.keyboard.type(') (wait 60');
  await holds('(defn main [] (forever (ring 12) (wait 60)))');
  assert.equal((await runTo(30)).actors, 13);
  assert.equal(await problem(), '');

  // Even a worker that never answers does not hold up the page.
  page.workers()[0].evaluate(() => { for (;;); }).catch(() => {});
  await write('; alive');
  await until(() => page.url().endsWith('alive'));
});

test('an error clears when it is fixed, whichever kind it is and however it is fixed', async () => {
  const faulty = '(defn main [] (fork (/ 1 0)) (forever (wait 1)))';
  const clears = () =>
    until(async () => !(await problem()) && !(await page.locator('.cm-lintRange').count()));
  await open(faulty);
  await page.getByRole('alert').getByText('division by zero').waitFor();
  await write('(defn main [] (fire \u3000))');
  await page.getByRole('alert').getByText('full-width space').waitFor();
  await write(QUICK);
  await clears();

  await runTo(20);
  await write(faulty);
  await page.getByRole('alert').getByText('division by zero').waitFor();
  await write(QUICK);
  await clears();

  await press('Play');
  await write("(defn main [] (forever (fork (/ 1 (input 'part 0))) (wait 1)))");
  await page.getByRole('alert').getByText('division by zero').waitFor();
  await slider('part').fill('1');
  await clears();
});

test('work is kept through the gallery, a reload at once, and a closed tab', async () => {
  await open(QUICK);
  await write('; first <b>');
  await page.getByLabel('Examples').selectOption('Snakes');
  assert.match(await script(), /swing/);
  await page.goBack();
  await holds('; first <b>');

  // With no timer, nothing can be saved later than the keystroke.
  await page.evaluate(() => (window.setTimeout = () => 0));
  await write('; second');
  await page.reload();
  await holds('; second');

  const context = page.context();
  await page.close();
  page = await context.newPage();
  await page.goto(host.url);
  await page.getByLabel('Your drafts').waitFor();
  assert.match((await drafts()).join(), /second,.*first <b>$/);
  await page.getByLabel('Your drafts').selectOption({ index: 2 });
  await holds('; first <b>');
});

test('with storage blocked, the address keeps the work', async () => {
  await open(QUICK, () => page.addInitScript(() => Object.defineProperty(window, 'localStorage', {
    get() { throw new DOMException('blocked', 'SecurityError'); },
  })));
  await page.evaluate(() => (window.setTimeout = () => 0));
  await write('; kept');
  await until(() => page.url().endsWith('kept'));
  await page.getByText('storage is full or blocked').waitFor();
  await page.reload();
  await holds('; kept');
  await page.getByLabel('Examples').selectOption('Snakes');
  await page.goBack();
  await holds('; kept');
});

test('while paused, an edit shows the same tick under the new script', async () => {
  const ringOf = (count) => `(defn main [] (ring (input 'count ${count}) :speed 0) (wait 1e6))`;
  await open(ringOf(4));
  assert.equal((await runTo(900)).actors, 5);
  await write(ringOf(9));
  assert.deepEqual(Object.values(await figures()).slice(0, 2), [900, 10]);

  // This one needs many of the worker's slices to get there.
  await write('(defn main [] (forever (fire :speed 0) (repeat 9000 (sin (rand))) (wait 1)))');
  assert.deepEqual(Object.values(await figures()).slice(0, 2), [900, 901]);
  assert.equal(await problem(), '');
});

test('Enter makes a new line, and Tab or the arrow keys take a completion', async () => {
  await open(QUICK);
  const offers = page.locator('.cm-tooltip-autocomplete');
  // CodeMirror lets keys through for a moment after the list opens.
  const pressOnList = async (typed, key) => {
    await page.locator('.cm-tooltip-autocomplete:not(.cm-tooltip-autocomplete-disabled)')
      .locator('li:first-child .cm-completionMatchedText').getByText(typed, { exact: true })
      .waitFor();
    await page.evaluate(() => (Date.now = ((now) => () => now() + 1000)(Date.now)));
    await page.keyboard.press(key);
  };
  const start = async (typed) => {
    await page.getByLabel('The script').press('ControlOrMeta+a');
    await page.keyboard.press('Delete');
    await page.keyboard.type(typed);
  };
  await start('(fir');
  await pressOnList('fir', 'Enter');
  assert.match(await script(), /^\(fir\n *\)$/);
  await start('(curv');
  await pressOnList('curv', 'Tab');
  await holds('(curvy-laser)');
  await start('(wait-u');
  await pressOnList('wait-u', 'ArrowDown');
  await page.keyboard.press('Enter');
  await holds('(wait-until)');

  await start('(defn burst [n :spin 0] (fan n :sp');
  await pressOnList(':sp', 'Tab');
  await holds('(defn burst [n :spin 0] (fan n :speed))');
  await page.keyboard.type(' 1)) (bur');
  await pressOnList('bur', 'Tab');
  await holds('(defn burst [n :spin 0] (fan n :speed 1)) (burst)');

  await start('; a fir');
  await until(() => page.url().endsWith('fir'));
  assert.equal(await offers.count(), 0);
  await page.keyboard.press('Enter');
  await holds('; a fir\n');
});

test("a slider gives way to a new default, and shows the script's own", async () => {
  const ringOf = (base, note = '') => `; (input 'unread 1) ${note}
(def base ${base}) (def extra (input 'extra 0))
(defn main [] (let [twice (* 2 base)] (ring (+ extra (input 'count twice)) :speed 0)) (wait 1e6))`;
  const shows = async () => [await slider('count').inputValue(), (await figures()).actors - 1];
  await open(ringOf(6));
  await runTo(50);
  assert.equal(await page.locator('#inputs').getByRole('slider').count(), 2);
  assert.deepEqual(await shows(), ['12', 12]);
  await slider('count').fill('20');
  await slider('extra').fill('1');
  assert.deepEqual(await shows(), ['20', 21]);
  await write(ringOf(6, 'another edit'));
  await figures();
  assert.deepEqual(await shows(), ['20', 21]);
  await write(ringOf(7));
  await figures();
  assert.deepEqual(await shows(), ['14', 15]);

  await press('Play');
  await write(ringOf(7).replace("'extra 0", "'extra 3"));
  await reaches(({ actors }) => actors === 18);
  assert.equal(await slider('extra').inputValue(), '3');
});

test('the first slider shows at once, and a polled input changes only what follows', async () => {
  await open();
  const before = await runTo(100);
  await press('Play');
  await page.locator('#inputs input').first().fill('1');
  await reaches(({ tick }) => tick > 110);
  await scrub(100);
  assert.ok((await figures()).actors > 1.3 * before.actors);

  await press('Play');
  await write("(defn main [] (wait-until (= (input 'go 0) 1)) (ring 40 :speed 0) (wait 1e6))");
  await reaches(({ tick, actors }) => tick > 20 && actors === 1);
  await slider('go').fill('1');
  await reaches(({ actors }) => actors === 41);
  await scrub(10);
  assert.deepEqual([(await figures()).actors, await slider('go').inputValue()], [1, '0']);
});

test('copying the link changes nothing, and after a minute one can still rewind', async () => {
  await open('(defn main [] (forever (fire :speed (rand 1 3)) (wait 9)))');
  const early = await runTo(45);
  await runTo(3590);
  await press('Play');
  await copyLink();
  assert.ok((await figures()).tick >= 3590);
  await reaches(({ tick }) => tick > 3620);
  await press('Rewind');
  await reaches(({ tick }) => tick < 3590 && tick > 0);

  // By then there are more keyframes than are kept.
  const late = await runTo(12_000);
  await scrub(45);
  assert.deepEqual(await figures(), early);
  await scrub(12_000);
  assert.deepEqual(await figures(), late);
});

test('a VM that does not load is a message, and the next edit tries again', async () => {
  await open(QUICK, () => page.context().route('**/*.wasm', (route) =>
    route.fulfill({ body: 'not wasm' }), { times: 1 }));
  assert.match(await problem(), /cannot be run/);
  await write(`${QUICK} `);
  await reaches(({ actors }) => actors > 1);
  assert.equal(await problem(), '');
});

test('each run-time error shows, and a slider clears only what it cures', async () => {
  await open(`(defn main [] (fork (wait 3) (sqrt (input 'root -1)))
    (forever (let [n (input 'n 6)] (fan n :step (/ 90 n) :speed 3)) (wait 10)))`);
  await reaches(({ tick }) => tick > 30);
  await slider('n').fill('0');
  await until(async () => /^tick 1: .*division by zero/s.test(await problem()));
  await slider('n').fill('6');
  await until(async () => /^tick 4: /.test(await problem()));
  await slider('root').fill('1');
  await until(async () => (await problem()) === '');

  // Now the slider acts from the present tick on, and the task that divides has no other chance.
  await slider('n').fill('0');
  await page.getByRole('alert').getByText('division by zero').waitFor();
  await slider('n').fill('6');
  await until(async () => (await problem()) === '');
  const { tick: cured } = await figures();
  await reaches(({ tick, actors }) => tick > cured + 20 && actors > 12);

  await write('(defn main [] (fork (/ 1 0)) (wait 2) (sqrt -1))');
  await until(async () => (await page.locator('.cm-lintRange-error').count()) === 2);
  assert.match(await problem(), /^tick 1: .*division by zero.*tick 3: /s);
});

test('a script has one draft through reloads, and only the author deletes one', async () => {
  await open(QUICK);
  await page.evaluate(() => {
    for (let i = 0; i < 60; i++) {
      const draft = { version: 1, text: `; older ${i}`, savedAt: i };
      localStorage.setItem(`volley-draft:${i}`, JSON.stringify(draft));
    }
  });
  const append = async (to, text) => {
    await to.getByLabel('The script').press('ControlOrMeta+End');
    await to.keyboard.type(text);
  };
  for (const typed of [';', 'a', 'b']) {
    await append(page, typed);
    await page.reload();
  }
  await holds(`${QUICK};ab`);
  assert.equal((await drafts()).length, 61);

  // A second tab goes on with the same draft. Neither tab loses its text to the other.
  const other = await page.context().newPage();
  await other.goto(await page.evaluate(() => location.href));
  await append(other, 'c');
  await until(() => page.evaluate(() => Object.values(localStorage).join().includes(';abc')));
  await append(page, 'd');
  await other.close();
  await page.reload();
  await holds(`${QUICK};abd`);
  assert.equal((await drafts()).length, 62);
  await press('Delete draft');
  assert.equal((await drafts()).length, 61);
  await page.getByLabel('Your drafts').selectOption({ index: 1 });
  await page.getByLabel('The script').press('ControlOrMeta+z');
  await holds(`${QUICK};abc`);
});

test('a laser hits while it is active, and counts as an actor', async () => {
  await open('(defn main [] (laser :width 400 :warn 10 :active 10 :fade 10))');
  const isShipRed = () => page.locator('#field').evaluate((canvas) => {
    const pen = new OffscreenCanvas(canvas.width, canvas.height).getContext('2d');
    pen.drawImage(canvas, 0, 0);
    const { data } = pen.getImageData(0, 0, canvas.width, canvas.height);
    return new Uint32Array(data.buffer).includes(0xff6040ff);
  });
  for (const [tick, isHit] of [[5, false], [15, true], [25, false]]) {
    assert.equal((await runTo(tick)).actors, 1);
    assert.equal(await isShipRed(), isHit, `tick ${tick}`);
  }
});

test('an input takes any number, and keeps it through a reload', async () => {
  await open("(defn main [] (ring (+ (input 'speed 1) (input 'angle 0)) :speed 0) (wait 1e6))");
  await slider('angle').fill('90');
  await field('speed').selectText();
  await page.keyboard.type('-47.25');
  await page.keyboard.press('Enter');
  await reaches(({ actors }) => actors === 1 + 42);
  await page.reload();
  await reaches(({ actors }) => actors === 1 + 42);
  assert.deepEqual([await field('speed').inputValue(), await slider('angle').inputValue()],
    ['-47.25', '90']);
  await slider('speed').fill('-10');
  await reaches(({ actors }) => actors === 1 + 80);
});

test('the field says when it is loading, and when it is not the script in hand', async () => {
  const server = await serve();
  let release;
  const held = new Promise((resolve) => (release = resolve));
  page = await browser.open('about:blank');
  await page.context().route('**/*.wasm', (route) => held.then(() => route.continue()));
  await page.goto(`${server.url}testbed#${new URLSearchParams({ script: QUICK })}`);
  await holds(QUICK);
  assert.equal(await note(), 'Loading…');
  release();
  await reaches(({ actors }) => actors > 1);
  assert.equal(await note(), '');

  await write('(defn main [] (rign 3))');
  await until(async () => /as it was before the error/.test(await note()));
  await page.getByLabel('Examples').selectOption('Flower');
  await reaches(({ actors }) => actors > 20);
  await page.getByLabel('Your drafts').selectOption({ index: 1 });
  await reaches(({ actors }) => actors === 0);
  assert.match(await note(), /Nothing runs/);
});

// The browser's own way of deleting a selection is what took seconds.
test('typing over a selection is not left to the browser', async () => {
  const long = `(defn main [] ${'(fire :speed 2) '.repeat(200)})`;
  await open(long);
  await page.evaluate(() => addEventListener('beforeinput', (event) => {
    window.leftToBrowser ||= !event.defaultPrevented && String(getSelection()).length > 100;
  }));
  const device = await page.context().newCDPSession(page);
  const compose = async () => {
    await device.send('Input.imeSetComposition', { text: 'k', selectionStart: 1, selectionEnd: 1 });
    await page.keyboard.insertText('か');
  };
  for (const [type, result] of [[() => page.keyboard.press('x'), 'x'], [compose, 'か']]) {
    await write(long);
    await page.keyboard.press('ControlOrMeta+a');
    await type();
    await holds(result);
  }
  await page.keyboard.press('ControlOrMeta+a');
  await page.keyboard.type('(');
  await holds('(か)');
  assert.equal(await page.evaluate(() => window.leftToBrowser), false);
});

test('on a phone, each control is large enough for a finger', async () => {
  const script = "(defn main [] (ring (input 'n 6)))";
  page = await browser.open(`${host.url}#${new URLSearchParams({ script })}`, PHONE);
  await slider('n').waitFor();
  // The checkbox's label is what a finger presses.
  assert.match((await smallTargets(page)).join(), /^<input id="circles"[^>]*>$/);
  assert.equal(await page.evaluate('document.documentElement.scrollWidth'), PHONE.viewport.width);
});

test('the manual is a link away, and all of its own links lead somewhere', async () => {
  await open(QUICK);
  const [manual] = await Promise.all([
    page.waitForEvent('popup'), page.getByRole('link', { name: 'Manual' }).click(),
  ]);
  await manual.getByRole('heading', { name: 'Writing patterns' }).waitFor();
  const broken = await manual.evaluate(async () => {
    const read = async (url) => {
      const response = await fetch(url);
      return response.ok && new DOMParser().parseFromString(await response.text(), 'text/html');
    };
    const found = [];
    for (const { href } of document.querySelectorAll('nav a')) {
      for (const link of (await read(href)).querySelectorAll('a')) {
        const { origin, pathname, hash } = new URL(link.getAttribute('href'), href);
        if (origin !== location.origin) continue;
        const target = await read(pathname);
        if (!target || (hash && !target.getElementById(hash.slice(1)))) found.push(pathname + hash);
      }
    }
    return found;
  });
  assert.deepEqual(broken, []);
  await manual.close();
});

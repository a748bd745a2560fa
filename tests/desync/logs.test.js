// Hash logs, as log collectors leave them.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { after, test } from 'node:test';
import { gzipSync } from 'node:zlib';

import { folder, stopAll, volley } from '../support/processes.js';

after(stopAll);

const REPLAY = 'tests/fixtures/desync-1/match.vrp';
const FAULTY = readFileSync('tests/fixtures/hashes-1.jsonl', 'utf8');
const HEALTHY = await volley('replay', 'hashes', REPLAY).output();

const eachLine = (change) => (log) => log.replace(/^.+$/gm, change);
const compare = (bytes, ...args) =>
  volley('desync', `${folder({ log: bytes })}/log`, REPLAY, ...args);
const STAMP = '2026-03-01T10:00:00.123456789Z';

// Each with the number of lines that it makes unreadable or adds.
const COLLECTORS = {
  'a summary and a message': [2, (log) =>
    `No answer yet from UDP {host}.\n${log}{"confirmed_tick":9,"hash":"0123456789abcdef"}\n`],
  'a log event with a tick and a hash': [1, (log) =>
    `${log}{"event":"ended","tick":9,"hash":"0123456789abcdef"}\n`],
  'docker logs -t': [0, eachLine((line) => `${STAMP} ${line}`)],
  'compose, in colour': [0, eachLine((line) => `\x1b[36mbot-1  | \x1b[0m${line}\x1b[0m`)],
  'a prefix with braces': [0, eachLine((line) => `{pod="bot"} ${STAMP} stdout F ${line}`)],
  'the json-file driver': [0, eachLine((line) =>
    JSON.stringify({ log: `${line}\n`, stream: 'stdout', time: STAMP }))],
  'a parsing forwarder': [0, eachLine((line) => `{"kubernetes":{"pod":"bot"},"log":${line}}`)],
  'tail -c': [1, (log) => log.slice(log.indexOf('"tick":5,') + 3)],
  'head -c': [1, (log) => log.slice(0, -20)],
  'Notepad': [0, (log) => `\ufeff${log.replaceAll('\n', '\r\n\r\n').trimEnd()}`],
  'gzip': [0, (log) => gzipSync(log)],
  'gzip, in two parts': [0, (log) =>
    Buffer.concat([gzipSync(log.slice(0, 999)), gzipSync(log.slice(999))])],
  'gzip, with its end lost': [0, (log) => gzipSync(log).subarray(0, -4)],
};

for (const [name, [skipped, collect]] of Object.entries(COLLECTORS)) {
  test(name, async () => {
    const healthy = await compare(collect(HEALTHY), '--json').result(0);
    assert.deepEqual([healthy.tick, healthy.skipped_lines], [null, skipped]);
    const faulty = await compare(collect(FAULTY), '--json').result(1);
    assert.deepEqual([faulty.tick, faulty.fields], [40, [{ name: 'bullets' }]]);
  });
}

test('a person is told of skipped lines, and of both builds', async () => {
  assert.match(await compare(`hello\nthere\n${HEALTHY}`).output(),
    /agree on all.*\nSkipped 2 lines/);
  assert.match(await compare(FAULTY).output(1), /first +Volley 0\.1\.0, gcc.*\nsecond +Volley/);
});

test('a file that cannot be used is not a finding', async () => {
  const otherMatch = HEALTHY.replace(/"seed":"./, '"seed":"f');
  const rows = [
    ['', /not a hash log or a replay/],
    ['some words\n', /not a hash log or a replay/],
    [Buffer.from(`\ufeff${HEALTHY}`, 'utf16le'), /UTF-16/],
    [gzipSync(FAULTY).fill(0, 200, 300), /gzipped data is damaged/],
    [HEALTHY.replace('"version":1', '"version":99'), /line 1: this log has format 99/],
    [otherMatch, /different matches/],
    [HEALTHY + otherMatch, /line \d+: .*different matches.*split the file/],
    ['{"tick":99999,"hash":"0123456789abcdef"}', /no tick in common/],
  ];
  for (const [bytes, pattern] of rows) {
    assert.match((await compare(bytes, '--json').result(2)).error, pattern);
    await compare(bytes).fails(2, pattern);
  }
  assert.match((await volley('desync', 'none', REPLAY, '--json').result(2)).error, /No such file/);
});

// The manual and the OpenAPI description say what the server does, and all of it.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readFileSync, readdirSync } from 'node:fs';
import { after, describe, test } from 'node:test';

import { Validator } from '@seriousme/openapi-schema-validator';
import Ajv from 'ajv/dist/2020.js';

import { agree, folder, serve, stopAll, until } from '../support/processes.js';
import {
  ADMIN_SECRET, KEY, keyFlags, receiver, serveTally, webhookFlags,
} from './support.js';

after(stopAll);

const read = (path) => readFileSync(path, 'utf8');
const found = (text, pattern) => [...new Set([...text.matchAll(pattern)].map((m) => m[1]))].sort();
const section = (page, heading) => read(page).split(`\n## ${heading}\n`)[1].split('\n## ')[0];
const firstColumn = (page, heading) => found(section(page, heading), /^\| `([^`]+)` \|/gm);
const SERVER_SOURCE = readdirSync('server', { recursive: true })
  .filter((name) => name.endsWith('.c')).map((name) => read(`server/${name}`)).join('');
const ROUTES = found(read('server/http/routes.c'), /\{("[A-Z]+",\s+"\/[^"]*")/g)
  .map((pair) => JSON.parse(`[${pair}]`).join(' ')).sort();

/** Checks values against the description, and takes a field that it does not name for a fault. */
function checker(description) {
  const closed = JSON.parse(JSON.stringify(description), (_, value) =>
    (value?.properties ? { additionalProperties: false, ...value } : value));
  const ajv = new Ajv({ strict: false }).addSchema(closed, 'api');
  return (value, ...place) => {
    const pointer = [...place, 'content', 'application/json', 'schema']
      .map((part) => encodeURIComponent(`${part}`.replaceAll('/', '~1'))).join('/');
    const validate = ajv.getSchema(`api#/${pointer}`);
    assert.ok(validate(value), `${place}: ${JSON.stringify([validate.errors, value])}`);
  };
}

describe('the manual', { concurrency: true }, () => {
  test('lists every log event', () => {
    const ofMatches = read('proto/match/match.h').match(/#define MATCH_EVENTS[^]*?\n\n/)[0];
    assert.deepEqual(firstColumn('docs/monitoring.md', 'Log events'), [...new Set([
      ...found(SERVER_SOURCE, /log_(?:begin|message)\(\s*"(\w+)"/g),
      ...found(ofMatches, /X\(\w+, "(\w+)"/g)])].sort());
  });

  test('lists every metric with its type, and every reason for a refusal', async () => {
    const metrics = await (await fetch(`${(await serve()).url}metrics`)).text();
    assert.deepEqual(
      found(section('docs/monitoring.md', 'Metrics'), /^\| `(\w+` \| \w+) \|/gm)
        .map((row) => row.replace('` |', '')).sort(),
      found(metrics, /^# TYPE (.*)$/gm));
    assert.deepEqual(firstColumn('docs/monitoring.md', 'Reasons for a refusal'),
      found(metrics, /reason="(\w+)"/g));
  });

  test('lists every route and webhook', () => {
    assert.deepEqual(firstColumn('docs/backend.md', 'Routes'), ROUTES);
    assert.deepEqual(firstColumn('docs/backend.md', 'Webhooks'),
      found(SERVER_SOURCE, /"((?:match|player)\.\w+)"/g));
  });

  test('mints tokens in Node and in Python that a server takes', async () => {
    const code = (language) =>
      section('docs/backend.md', 'Tokens').match(new RegExp(`\`\`\`${language}\n([^]*?)\`\`\``))[1];
    const { mintToken } = await import(`data:text/javascript,${encodeURIComponent(code('js'))}`);
    const call = `print(mint_token("${KEY}\\n", "f\\xeate", 1, "ren\\xe9", {"bonus": 4}))`;
    const tokens = [mintToken(`${KEY}\n`, 'fête', 0, 'zoë', { bonus: 3 }),
      execFileSync('python3', ['-c', `${code('python')}\n${call}`])];
    const server = await serveTally(keyFlags());
    await server.create('fête', { settings: { ticks: 20 } });
    await agree(...tokens.map((token) => server.bot('fête', '--token', `${token}`.trim())));
    const [{ players, stats }] = await server.ask('results');
    assert.deepEqual([players, stats.seats], [['zoë', 'rené'], [{ bonus: 3 }, { bonus: 4 }]]);
  });
});

test('the OpenAPI description is valid, and every route and webhook keeps to it', async () => {
  const hooks = await receiver();
  const server = await serveTally([...keyFlags(), '--data', folder(), '--max-matches', 1,
    ...webhookFlags(`http://127.0.0.1:${hooks.port}`)]);
  const description = await (await fetch(`${server.url}openapi.json`)).json();
  assert.deepEqual(await new Validator().validate(structuredClone(description)), { valid: true });
  const check = checker(description);
  const succeeded = new Set();

  async function call(status, route, { to = server, secret = ADMIN_SECRET, body, query = '',
    ...parameters } = {}) {
    const [method, path] = route.split(' ');
    const response = await fetch(to.url + path.slice(1).replace(/\{(\w+)\}/g, (_, name) =>
      parameters[name]) + query, {
      method,
      redirect: 'manual',
      body: JSON.stringify(body),
      headers: { authorization: `Bearer ${secret}`, connection: 'close' },
    });
    assert.equal(response.status, status, route);
    const operation = ['paths', path, method.toLowerCase()];
    const place = status === 401
      ? ['components', 'responses', 'Unauthorized'] : [...operation, 'responses', status];
    const type = response.headers.get('content-type').split(';')[0];
    assert.ok(place.reduce((at, key) => at[key], description).content[type], `${route}: ${type}`);
    if (status < 400) succeeded.add(route);
    if (response.ok && body) check(body, ...operation, 'requestBody');
    if (type !== 'application/json') return response.text();
    const answer = await response.json();
    check(answer, ...place);
    return answer;
  }

  for (const route of ROUTES.filter((each) => !/\{|POST/.test(each))) {
    await call(route === 'GET /testbed' ? 302 : 200, route);
  }
  for (const route of ROUTES.filter((each) => each.includes('/admin/'))) {
    await call(401, route, { secret: 'wrong' });
    if (route.includes('{')) await call(404, route, { name: 'none', file: 'none' });
    if (route.startsWith('POST')) await call(400, route, { body: { unknown: 1 } });
  }
  const body =
    { name: 'm', game: 'tally', version: 2, pack: 'default', seed: '1', settings: { a: 1 } };
  await call(201, 'POST /admin/matches', { body });
  await call(409, 'POST /admin/matches', { body });
  await call(503, 'POST /admin/matches', { body: { name: 'another' } });
  await call(503, 'GET /readyz');
  await call(200, 'GET /admin/matches/{name}', { name: 'm' });
  const bots = await Promise.all([0, 1].map(async (seat) => {
    const { token } = await call(201, 'POST /admin/tokens',
      { body: { match: 'm', seat, player: 'p', data: { bonus: 1 } } });
    return server.bot('m', '--token', token, '--corrupt-at', 10 * seat);
  }));
  await server.event('bundle');
  await call(200, 'GET /admin/matches');
  await call(200, 'DELETE /admin/matches/{name}', { name: 'm' });
  await agree(...bots);
  const [{ replay, instance }] =
    await call(200, 'GET /admin/results', { query: '?after=0&limit=5' });
  await call(400, 'GET /admin/results', { query: '?limit=0' });
  await call(200, 'GET /admin/replays/{file}', { file: replay });
  await call(200, 'GET /admin/saves/{instance}', { instance });
  const [name] = await call(200, 'GET /admin/bundles');
  for (const file of ['bundle.json', 'match.vrp']) {
    await call(200, 'GET /admin/bundles/{name}/{file}', { name, file });
  }
  const open = await serveTally([]);
  await open.create('m');
  assert.equal((await call(200, 'GET /matches', { to: open })).matches.length, 1);
  await call(409, 'POST /admin/tokens', { to: open, body: { match: 'm', seat: 0, player: 'p' } });

  assert.deepEqual([...succeeded].sort(), ROUTES);
  assert.deepEqual(Object.entries(description.paths).flatMap(([path, methods]) =>
    Object.keys(methods).map((method) => `${method.toUpperCase()} ${path}`)).sort(), ROUTES);
  await until(() => Object.keys(description.webhooks)
    .every((type) => hooks.taken.some((hook) => hook.type === type)));
  for (const { type, event } of hooks.taken) check(event, 'webhooks', type, 'post', 'requestBody');
});

// A stand-in for Agones' SDK server and its allocator, for one GameServer. As pkg/sdkserver does,
// it answers at once, and writes a moment later over whatever has happened meanwhile.
import { once } from 'node:events';
import { createServer } from 'node:http';

import { until } from '../support/processes.js';

const WRITE_DELAY_MS = 100;
const COUNTER_PATH = '/v1beta1/counters/matches';
const STATES = {
  '/ready': 'Ready', '/allocate': 'Allocated', '/reserve': 'Reserved', '/shutdown': 'Shutdown',
};

/** With a `counter` of null the Fleet declares none. Each `failsEvery`th request gets a 500. */
export async function sidecar({
  counter = { count: 0, capacity: 100 }, port = 0, failsEvery,
} = {}) {
  const labels = { 'volley-takes-matches': 'true' };
  const status = {
    state: 'Scheduled',
    address: '203.0.113.9',
    ports: [{ name: 'http', port: 7312 }, { name: 'game', port: 7654 }],
  };
  const calls = [];
  const hooks = new Map();
  let asked = { countDiff: 0 };

  function counterOnceWritten() {
    const capacity = asked.capacity ?? counter.capacity;
    const count = (asked.count ?? counter.count) + asked.countDiff;
    return { count: Math.max(0, Math.min(count, capacity)), capacity };
  }

  function write() {
    if (counter) Object.assign(counter, counterOnceWritten());
    if (status.state !== 'Shutdown') status.state = asked.state ?? status.state;
    asked = { countDiff: 0 };
  }

  function ask(changes) {
    Object.assign(asked, changes);
    setTimeout(write, WRITE_DELAY_MS).unref();
    return [200, {}];
  }

  function patchCounter(patch) {
    const changes = Object.fromEntries(Object.entries(patch).map(([key, text]) => [key, +text]));
    changes.countDiff = ('count' in changes ? 0 : asked.countDiff) + (changes.countDiff ?? 0);
    const next = { ...counter, ...asked, ...changes };
    const count = next.count + next.countDiff;
    const changesCount = 'count' in patch || Number(patch.countDiff);
    return changesCount && (count < 0 || count > next.capacity)
      ? [500, { message: 'out of range' }] : ask(changes);
  }

  // Numbers of 64 bits are strings.
  const asJson = ({ count, capacity }) => ({ count: `${count}`, capacity: `${capacity}` });

  function answer(method, path, body) {
    if (STATES[path]) return ask({ state: STATES[path] });
    if (path === '/gameserver') {
      const counters = counter ? { matches: asJson(counter) } : {};
      const metadata = { name: 'x'.repeat(9000), labels };
      return [200, { object_meta: metadata, status: { ...status, counters } }];
    }
    if (path !== COUNTER_PATH) return [200, {}];
    if (!counter) return [500, { code: 2, message: 'counter not found: matches' }];
    if (method === 'PATCH') return patchCounter(JSON.parse(body));
    return [200, { name: 'matches', ...asJson(counterOnceWritten()) }];
  }

  let requests = 0;
  const server = createServer(async (request, response) => {
    let body = '';
    for await (const piece of request) body += piece;
    if (++requests % failsEvery === 0) return response.writeHead(500).end();
    const call = `${request.method} ${request.url}`;
    calls.push(call);
    const [code, json] = answer(request.method, request.url, body);
    hooks.get(call)?.();
    hooks.delete(call);
    response.writeHead(code).end(JSON.stringify(json));
  }).unref();
  await once(server.listen(port, '127.0.0.1'), 'listening');

  function allocate() {
    const fits = ['Ready', 'Allocated'].includes(status.state) && counter.count < counter.capacity;
    if (fits) [status.state, counter.count] = ['Allocated', counter.count + 1];
    return fits;
  }

  const times = (call) => calls.filter((each) => each === call).length;
  return {
    times,
    status,
    counter,
    env: { AGONES_SDK_HTTP_PORT: server.address().port },
    /** Does what allocation.yaml would, and says whether it has chosen this server. */
    allocate,
    /** Does so between the next such call and its write. */
    allocateDuring: (call) => new Promise((done) => hooks.set(call, () => done(allocate()))),
    /** Does what the Fleet's allocationOverflow would. */
    overflow: () => (labels['volley-takes-matches'] = 'false'),
    is: (state, matches) =>
      until(() => status.state === state && counter?.count === matches, `${state} ${matches}`),
    async rounds(more) {
      const before = times('GET /gameserver');
      await until(() => times('GET /gameserver') > before + more);
    },
  };
}

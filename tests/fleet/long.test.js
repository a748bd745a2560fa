// The slow tests: a minute without Redis, Valkey, the simulation on many more seeds, and the demo.
import assert from 'node:assert/strict';
import { after, describe, test } from 'node:test';

import { BUILD, Process, stopAll } from '../support/processes.js';

after(stopAll);

describe('at length', { concurrency: true }, () => {
  test('matches do not notice a minute without Redis', () => new Process(process.execPath,
    ['tests/fleet/outages.test.js'], { env: { FLEET_OUTAGE_SECONDS: 60 } }).output());

  test('Valkey serves as Redis does', () => new Process(process.execPath,
    ['tests/fleet/managed.test.js'], { env: { REDIS_SERVER: 'valkey-server' } }).output());

  test('the simulation holds on 4 times as many seeds', () =>
    new Process(`${BUILD}/tests/fleet-simulation`, [], { env: { FLEET_SEEDS: 4 } }).output());

  test('the demo moves its match twice, and ends on one hash', async () => assert.match(
    await new Process('examples/fleet-demo', [BUILD]).output(), /all end on [0-9a-f]{16}/));
});

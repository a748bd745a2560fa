// The same faults at length: a minute without Redis, and the simulation on many more seeds.
import { after, describe, test } from 'node:test';

import { BUILD, Process, stopAll } from '../support/processes.js';

after(stopAll);

describe('at length', { concurrency: true }, () => {
  test('matches do not notice a minute without Redis', () => new Process(process.execPath,
    ['tests/fleet/outages.test.js'], { env: { FLEET_OUTAGE_SECONDS: 60 } }).output());

  test('the simulation holds on 20 times as many seeds', () =>
    new Process(`${BUILD}/tests/fleet-simulation`, [], { env: { FLEET_SEEDS: 20 } }).output());
});

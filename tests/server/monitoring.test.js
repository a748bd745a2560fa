// The alert rules and the dashboard, against promtool and a real Prometheus that scrapes a server.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { after, test } from 'node:test';

import {
  Process, folder, lastingPort, serve, shortPack, stopAll, until,
} from '../support/processes.js';
import { pair } from './support.js';

after(stopAll);

const RULES_FILE = resolve('docker/alerts.yml');
const RULES = readFileSync(RULES_FILE, 'utf8');
const DASHBOARD = readFileSync('docker/grafana/volley.json', 'utf8');
const promtool = (...args) => new Process('promtool', args).output();

const STEADY = (value) => `${value}+0x20`;
const RISING = '0+1x20';
const lateness = (onTime) => ({
  'volley_tick_lateness_seconds_bucket{le="0.01"}': `0+${onTime}x20`,
  'volley_tick_lateness_seconds_bucket{le="0.1"}': '0+1000x20',
  'volley_tick_lateness_seconds_bucket{le="+Inf"}': '0+1000x20',
});

// Twenty minutes of a healthy server with no fleet and no TLS, and what each alert's fault changes.
const HEALTHY = {
  ...lateness(999),
  'up{job="volley"}': STEADY(1),
  'volley_refusals_total{reason="busy"}': STEADY(3),
  'volley_refusals_total{reason="match_full"}': RISING,
  volley_desyncs_total: STEADY(3),
  volley_disk_errors_total: STEADY(3),
  volley_draining: STEADY(0),
  volley_fleet_errors_total: STEADY(0),
  volley_fleet_up: STEADY(0),
  volley_tls_expiry_timestamp_seconds: STEADY(0),
  volley_webhooks_delivered_total: RISING,
  volley_webhooks_dropped_total: STEADY(3),
  volley_webhooks_owed: STEADY(2),
  volley_websockets: STEADY(70),
  volley_websockets_limit: STEADY(100),
};
const FAULTS = {
  VolleyDown: { 'up{job="volley"}': STEADY(0) },
  VolleyTicksLate: lateness(950),
  VolleyDiskErrors: { volley_disk_errors_total: RISING },
  VolleyOutOfFleet: { volley_fleet_errors_total: RISING },
  VolleyRedisFull: { volley_fleet_full: STEADY(1) },
  VolleyWebhooksDropped: { volley_webhooks_dropped_total: RISING },
  VolleyWebhooksOwed: { volley_webhooks_delivered_total: STEADY(9) },
  VolleyFull: { 'volley_refusals_total{reason="busy"}': RISING },
  VolleyWebSocketsNearLimit: { volley_websockets: STEADY(90) },
  VolleyDesyncs: { volley_desyncs_total: RISING },
  VolleyCertificateExpiring: { volley_tls_expiry_timestamp_seconds: STEADY(86400) },
};

const ruleTest = (changes, alerts) => ({
  interval: '1m',
  input_series: Object.entries({ ...HEALTHY, ...changes })
    .map(([series, values]) => ({ series, values })),
  promql_expr_test: [{
    expr: 'count by (alertname) (ALERTS{alertstate="firing"})',
    eval_time: '20m',
    exp_samples: alerts.map((alert) => ({ labels: `{alertname="${alert}"}`, value: 1 })),
  }],
});

test('each alert fires alone for its fault, and none for a healthy server', async () => {
  assert.deepEqual(RULES.match(/(?<=alert: )\w+/g), Object.keys(FAULTS));
  await promtool('check', 'config', 'docker/prometheus.yml');
  const tests = [
    ruleTest({}, []),
    ruleTest({ volley_fleet_up: STEADY(1), volley_fleet_errors_total: STEADY(4) }, []),
    ruleTest({ volley_tls_expiry_timestamp_seconds: STEADY(30 * 86400) }, []),
    ...Object.entries(FAULTS).map(([alert, changes]) => ruleTest(changes, [alert])),
  ];
  const place = folder({ 'cases.yml': JSON.stringify({ rule_files: [RULES_FILE], tests }) });
  await promtool('test', 'rules', `${place}/cases.yml`);
});

test("every metric that they name exists, and each panel's query gives data", async () => {
  const server = await serve('--pack', shortPack(30_000), '--busy-percent', 100);
  const metrics = await (await fetch(`${server.url}metrics`)).text();
  for (const name of (RULES + DASHBOARD).match(/volley_\w+/g))
    assert.match(metrics, new RegExp(`^${name}[ {]`, 'm'));

  const address = `127.0.0.1:${await lastingPort()}`;
  const place = folder({
    'prometheus.yml': readFileSync('docker/prometheus.yml', 'utf8')
      .replace('alerts.yml', JSON.stringify(RULES_FILE))
      .replace(/ *dns_sd_configs:.*/s, '')
      .replace('5s', '500ms').replace('volley:7780', `127.0.0.1:${server.httpPort}`),
  });
  const prometheus = new Process('prometheus', [`--config.file=${place}/prometheus.yml`,
    `--storage.tsdb.path=${place}/data`, `--web.listen-address=${address}`]);
  await until(() => prometheus.stderr.includes('ready to receive'), 'Prometheus');
  async function samples(query) {
    const url = `http://${address}/api/v1/query?${new URLSearchParams({ query })}`;
    const { data, error } = await (await fetch(url)).json();
    assert.ifError(error);
    return data.result.filter(({ value }) => value[1] !== 'NaN').length;
  }

  pair(server, 'm');
  await until(() => samples('volley_players == 2'));
  await server.bot('m').fails(1, /full|seats/);
  for (const { expr } of JSON.parse(DASHBOARD).panels.flatMap((panel) => panel.targets)) {
    const query = expr.replaceAll('$instance', '.*').replaceAll('$__rate_interval', '1m');
    await until(() => samples(query), query);
  }
});

test("Compose's Prometheus scrapes each of its fleet's servers", async () => {
  await promtool('check', 'config', 'docker/prometheus.yml');
  const pairsIn = (path, pattern) =>
    [...readFileSync(path, 'utf8').matchAll(pattern)].map(([, name, port]) => `${name}:${port}`);
  const servers = pairsIn('docker/compose.yaml', /(fleet-\d+):.*?HTTP_PORT: "(\d+)"/gs);
  assert.equal(servers.length, 3);
  assert.deepEqual(pairsIn('docker/prometheus.yml', /names: \[(.*)\].*port: (\d+)/g), servers);
});

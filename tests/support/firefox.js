// Real Firefox, which Playwright cannot drive. A page posts what it has found to a collector.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';

import { Process, folder } from './processes.js';

/** Keeps each JSON object that is posted to `url` in `reports`, under its `name`. */
export async function startCollector() {
  const reports = {};
  const server = createServer(async (request, response) => {
    if (request.url === '/report') {
      const report = await json(request);
      reports[report.name] = report;
    }
    response.end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address();
  const close = () => server.close().closeAllConnections();
  return { reports, port, url: `http://127.0.0.1:${port}/report`, close };
}

/** The collector is also Firefox's proxy, so that its own requests stay on this machine. */
export function openFirefox(url, collector) {
  const preferences = {
    'network.proxy.type': 1,
    'network.proxy.http': '127.0.0.1',
    'network.proxy.http_port': collector.port,
    'network.proxy.ssl': '127.0.0.1',
    'network.proxy.ssl_port': collector.port,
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
  const flags = ['--headless', '--no-remote', '--profile', profile, url];
  return new Process('firefox-esr', flags, { env: { HOME: profile } });
}

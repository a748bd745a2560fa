// The server's own TLS: what it serves, and how it takes a renewed certificate.
import assert from 'node:assert/strict';
import { X509Certificate, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { copyFileSync, readFileSync, renameSync, symlinkSync, writeFileSync } from 'node:fs';
import { after, describe, test } from 'node:test';
import { connect } from 'node:tls';

import { join, startRedis } from '../fleet/support.js';
import { Process, VOLLEYD, folder, serve, stopAll, until, volleyd } from '../support/processes.js';
import { WEBSOCKET_REQUEST, certificate, curl, dial, frame, hello } from './http-support.js';
import { count, serveTally } from './support.js';

after(stopAll);

async function shakeHands(server, ...trusted) {
  const ca = trusted.map(({ cert }) => readFileSync(cert));
  const socket = connect({ host: '127.0.0.1', port: server.httpPort, ca }).unref();
  await once(socket, 'secureConnect');
  return socket.on('error', () => {});
}

describe('a server with a certificate', { concurrency: true }, () => {
  test('serves files and WebSockets over TLS, and in plain text only its health', async () => {
    const pair = certificate();
    const text = randomBytes(1 << 20).toString('hex');
    writeFileSync(`${pair.place}/big.txt`, text);
    const server = await serveTally([...pair.flags, '--web-root', pair.place]);
    const secure = (path, ...args) =>
      curl('--cacert', pair.cert, `https://127.0.0.1:${server.httpPort}/${path}`, ...args);
    assert.ok((await secure('big.txt')).body === text);
    assert.equal((await secure('matches', '--tls-max', 1.2)).status, 200);
    assert.equal((await secure('privkey.pem')).status, 404);

    const socket = await shakeHands(server, pair);
    socket.write(WEBSOCKET_REQUEST);
    socket.write(frame(hello('m', { spectate: false })));
    await server.event('joined');

    for (const path of ['healthz', 'readyz']) assert.ok((await fetch(server.url + path)).ok);
    for (const path of ['matches', 'metrics', 'admin/matches']) {
      assert.deepEqual(await (await fetch(server.url + path)).json(),
        { error: 'this port takes HTTPS' });
    }
    await dial(server.httpPort, WEBSOCKET_REQUEST).hears(/^HTTP\/1.1 400/);
    await dial(server.httpPort, Buffer.from([0x16, 3, 1, 0, 4, 9, 0, 0, 0])).ends();
    await new Process(VOLLEYD, ['--health-check', '--http-port', server.httpPort]).output();
    server.child.kill('SIGTERM');
    assert.equal(await server.status, 0, server.stderr);
  });

  test('takes a renewed pair, keeps its connections, and outlasts a bad pair', async () => {
    const [first, second, third] = ['first', 'second', 'third'].map((name) => certificate(name));
    const live = `${folder()}/live`;
    symlinkSync(first.place, live);
    const server = await serve('--admin-port', 0,
      '--tls-cert-file', `${live}/fullchain.pem`, '--tls-key-file', `${live}/privkey.pem`);
    const { admin_port: adminPort } = await server.event('listening');
    const metrics = async () => (await fetch(`http://127.0.0.1:${adminPort}/metrics`)).text();
    const served = async () =>
      (await shakeHands(server, first, second, third)).getPeerCertificate().subject.CN;
    const old = await shakeHands(server, first);
    old.write('GET /healthz HTTP/1.1\r\nHost: h\r\n');

    symlinkSync(second.place, `${live}.new`);
    renameSync(`${live}.new`, live);
    const { expires } = await server.event('tls_reloaded');
    assert.equal(await served(), 'second');
    assert.equal(expires * 1000,
      Date.parse(new X509Certificate(readFileSync(second.cert)).validTo));
    assert.match(await metrics(), new RegExp(`tls_expiry_timestamp_seconds ${expires}\n`));
    old.write('\r\n');
    assert.match(`${await once(old.ref(), 'data')}`, /^HTTP\/1.1 200/);

    copyFileSync(third.key, second.key);
    assert.match((await server.event('tls_error')).message, /privkey.pem is not the key/);
    assert.equal(await served(), 'second');
    assert.match(await metrics(), /tls_reload_failures_total 1\n/);
    writeFileSync(second.cert, readFileSync(third.cert, 'utf8').trim().replaceAll('\n', '\r\n'));
    await until(() => count(server, 'tls_reloaded') === 2);
    assert.equal(await served(), 'third');
  });

  test('uses it on the admin port if asked to', async () => {
    const pair = certificate();
    const server = await serve(...pair.flags, '--admin-port', 0, '--admin-tls');
    const address = `127.0.0.1:${(await server.event('listening')).admin_port}/metrics`;
    assert.equal((await curl('--cacert', pair.cert, `https://${address}`)).status, 200);
    assert.equal((await curl(`http://${address}`)).status, 400);
  });

  test('does not start with files that it cannot use, and says which', async () => {
    const { cert, key, place } = certificate();
    const start = (certFile, keyFile) =>
      volleyd(['--tls-cert-file', certFile, '--tls-key-file', keyFile]);
    await new Process('openssl',
      ['pkey', '-in', key, '-aes128', '-passout', 'pass:word', '-out', `${place}/locked`]).output();
    await start(cert, `${place}/locked`).fails(1, /locked: expected .* with no password/);
    await start(cert, `${place}/none`).fails(1, /none: No such file/);
    await start(key, key).fails(1, /privkey.pem: expected certificates in PEM/);
    await start(cert, certificate().key).fails(1, /is not the key of the first certificate/);
    await volleyd(['--tls-cert-file', cert]).fails(2, /needs --tls-key-file/);
    await volleyd(['--admin-port', 0, '--admin-tls']).fails(2, /needs --tls-cert-file/);
  });

  test('advertises wss:// to its fleet, at the address of its HTTP port', async () => {
    const server =
      await join(await startRedis(), [...certificate().flags, '--http-bind', '127.0.0.2']);
    const { address, url } = await server.event('fleet_up');
    assert.deepEqual([address, url], [server.address, `wss://127.0.0.2:${server.httpPort}/`]);
  });
});

// Several keys, admin secrets and webhook secrets at once, as during a change of one.
import assert from 'node:assert/strict';
import { after, describe, test } from 'node:test';

import { Webhook } from 'standardwebhooks';

import { mintToken } from '../support/mint-token.js';
import { agree, folder, lastingPort, reached, stopAll, volleyd } from '../support/processes.js';
import { WEBSOCKET_REQUEST, dial, helloFrames } from './http-support.js';
import {
  ADMIN_SECRET, WEBHOOK_SECRET, endMatches, receiver, secretFile, serveTally, webhookFlags,
} from './support.js';

after(stopAll);

const [OLD, NEW, OTHER] = ['a1', 'b2', 'c3'].map((digits) => digits.repeat(32));
const keys = (...all) => all.flatMap((key) => ['--key-file', secretFile(key)]);
const tokenOf = (key, match, seat = 0) =>
  mintToken(key, { match, seat, player: 'p', expires: 4e9 });
const fingerprints = async (server) => (await server.event('listening')).keys;

function joinByWebSocket(server, match, token) {
  const caller = dial(server.httpPort, WEBSOCKET_REQUEST);
  caller.socket.write(helloFrames(match, { token }));
  return caller;
}

describe('a server with several', { concurrency: true }, () => {
  test('keys admits the tokens of each once, over both transports, and no others', async () => {
    const server = await serveTally([...keys(OLD, NEW), '--min-players', 1, '--grace', 0]);
    await Promise.all([OLD, NEW].map(async (key) => {
      const [native, web] = [`enet-${key[0]}`, `web-${key[0]}`];
      const token = tokenOf(key, native);
      await server.bot(native, '--token', token, '--ticks', 10).output();
      await server.event('ended', ({ match }) => match === native);
      assert.match(await joinByWebSocket(server, native, token).ends(), /already used/);

      joinByWebSocket(server, web, tokenOf(key, web));
      await server.event('joined', ({ match }) => match === web);
    }));
    await server.bot('m', '--token', tokenOf(OTHER, 'm')).fails(1, /not valid/);
    assert.match(await joinByWebSocket(server, 'm', tokenOf(OTHER, 'm')).ends(), /not valid/);
  });

  test('keys mints with the last, and resumes a match of the first', async () => {
    const args = ['--data', folder(), '--port', await lastingPort()];
    const first = await serveTally([...args, ...keys(OLD)]);
    const bots = [0, 1].map((seat) =>
      first.bot('m', '--token', tokenOf(OLD, 'm', seat), '--progress'));
    await first.passes('m', 60);
    await first.stop();
    const second = await serveTally([...args, ...keys(OLD, NEW)]);
    await second.endOnceRejoined('m');
    await agree(...bots);

    const { token } = await second.ask('tokens', 'POST', { match: 'n', seat: 0, player: 'p' });
    const third = await serveTally([...keys(NEW), '--min-players', 1]);
    await reached(third.bot('n', '--token', token, '--progress'), 1);
    assert.deepEqual(await fingerprints(second),
      [...await fingerprints(first), ...await fingerprints(third)]);
    assert.doesNotMatch(second.stdout, /(a1){4}|(b2){4}/);
  });

  test('keys takes them from a variable or a file too, up to a limit', async () => {
    const files = [OLD, NEW].map(secretFile);
    const config = folder({ config: JSON.stringify({ key_file: files }) });
    const [byFlag, ...others] = await Promise.all([serveTally(keys(OLD, NEW)),
      serveTally([], { VOLLEY_KEY_FILE: files.join(':') }),
      serveTally(['--config', `${config}/config`])].map(async (each) => fingerprints(await each)));
    assert.equal(new Set(byFlag).size, 2);
    assert.deepEqual(others, [byFlag, byFlag]);
    await volleyd(keys(...Array(9).fill(OLD))).fails(1, /--key-file may be given at most 8 times/);
  });

  test('secrets accepts each, signs with each, and serves none', async () => {
    const hook = `whsec_${Buffer.alloc(32, 'another').toString('base64')}`;
    const root = folder({ admin: 'another-admin-secret', hook, key: OLD, page: 'hello' });
    const hooks = await receiver();
    const server = await serveTally(['--web-root', root, '--key-file', `${root}/key`, ...keys(NEW),
      '--admin-secret-file', `${root}/admin`, '--admin-secret-file', secretFile('third'),
      '--webhook-secret-file', `${root}/hook`, ...webhookFlags(`http://127.0.0.1:${hooks.port}`)]);
    const status = async (path, secret = '') =>
      (await fetch(server.url + path, { headers: { authorization: `Bearer ${secret}` } })).status;
    assert.deepEqual(await Promise.all([ADMIN_SECRET, 'another-admin-secret', 'third', 'thir', '']
      .map((secret) => status('admin/matches', secret))), [200, 200, 200, 401, 401]);
    assert.deepEqual(await Promise.all(['admin', 'hook', 'key', 'page']
      .map((name) => status(name))), [404, 404, 404, 200]);

    await endMatches(server, ['m']);
    const { body, request } = await hooks.took('match.ended');
    for (const secret of [WEBHOOK_SECRET, hook]) new Webhook(secret).verify(body, request.headers);
  });
});

// A token's claims and a hello's fields: each fits whole, or is refused at once and by name.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { after, describe, test } from 'node:test';

import { mintToken, signClaims } from '../support/mint-token.js';
import { agree, folder, shortPack, stopAll, volley } from '../support/processes.js';
import { WEBSOCKET_REQUEST, dial, helloFrames } from './http-support.js';
import { KEY, filesIn, gameModule, keyFlags, serveAdmin, serveTally } from './support.js';

after(stopAll);

const CLAIMS = { match: 'm', seat: 0, player: 'p', expires: 4e9 };
const tokenWith = (claims) => mintToken(KEY, { ...CLAIMS, ...claims });
const objectOf = (bytes) => ({ a: 'a'.repeat(bytes - '{"a":""}'.length) });
const claimsOf = (token) => Buffer.from(token.split('.')[1], 'base64url').toString();
const mint = (...args) =>
  volley('token', ...keyFlags(), '--match', 'm', '--seat', 0, '--player', 'p', ...args);

const keyed = await serveTally([...keyFlags(), '--min-players', 1]);

/** All that a server says to this hello over WebSocket, before it closes. */
const answerTo = (server, match, fields) => dial(server.httpPort,
  Buffer.concat([Buffer.from(WEBSOCKET_REQUEST), helloFrames(match, fields)])).ends();

describe('a token', { concurrency: true }, () => {
  const FAULTS = [
    [/"data" must be at most 512 bytes/, tokenWith({ data: objectOf(600) })],
    [/"data" must be at most 512 bytes/, tokenWith({ data: objectOf(2500) })],
    [/"data" must be a JSON object/, tokenWith({ data: 'knight' })],
    [/"private" must be at most 1024 bytes/, tokenWith({ private: objectOf(1025) })],
    [/"private" must be a JSON object/, tokenWith({ private: [1] })],
    [/"player" must be text of 1 to 128 bytes/, tokenWith({ player: '名'.repeat(43) })],
    [/"player" must be .*no control character/, tokenWith({ player: 'a\nb' })],
    [/"match" must be text/, tokenWith({ match: 7 })],
    [/"seat" must be/, tokenWith({ seat: '0' })],
    [/"expires" must be whole seconds/, tokenWith({ expires: Date.now() })],
    [/"instance" must be .*16 hex digits/, tokenWith({ instance: 'c0538df2' })],
    [/"instance" must be .*not all zero/, tokenWith({ instance: '0'.repeat(16) })],
    [/claims must be one JSON object/, signClaims(KEY, '{match: "m"}')],
    [/"seat" appears twice/, signClaims(KEY, JSON.stringify(CLAIMS).replace('{', '{"seat":1,'))],
    [/must start with "v1\."/, tokenWith({}).replace('v1', 'v2')],
  ];

  test('with a bad claim is refused by name over ENet', async () => {
    for (const [pattern, token] of FAULTS) await keyed.bot('m', '--token', token).fails(1, pattern);
  });

  test('with a bad claim is refused by name over WebSocket', async () => {
    for (const [pattern, token] of FAULTS) {
      assert.match(await answerTo(keyed, 'm', { token }), pattern);
    }
  });

  test('that cannot be sent is refused by the client', async () => {
    await keyed.bot('m', '--token', `${tokenWith({})}=`).fails(2, /signature of 43 characters/);
    await keyed.bot('m', '--token', tokenWith({ data: objectOf(3200) }))
      .fails(2, /at most 4096 bytes, in which "data" may have 512/);
  });

  test('is refused by a server that has no key', async () => {
    const open = await serveTally([]);
    await open.bot('m', '--token', tokenWith({})).fails(1, /takes no token/);
  });

  test('admits with every claim at its limit, and with its names in escapes', async () => {
    const match = '𠮷'.repeat(32);
    const claims = JSON.stringify({
      ...CLAIMS, match, player: match, data: objectOf(512), private: objectOf(1024),
    }).replaceAll('𠮷', '\\ud842\\udfb7');
    await keyed.bot(match, '--token', signClaims(KEY, claims), '--ticks', 10).output();
  });

  test('brings every digit of an id to the replay, and nothing of `private`', async () => {
    const data = folder();
    const server = await serveTally([...keyFlags(), '--min-players', 1, '--data', data]);
    const token = await mint('--data', '{"id": 76561198012345677}',
      '--private', '{"account": "acct-1"}').output();
    await server.bot('m', '--token', token.trim(), '--ticks', 10).output();
    await server.event('ended');
    await server.ask('results');
    const replay = `${data}/${filesIn(data, '.vrp')[0]}`;
    assert.match(await volley('replay', 'info', replay, '--game', gameModule(), '--json').output(),
      /"data":\{"id":76561198012345677\}/);
    assert.doesNotMatch(server.stdout + readFileSync(replay, 'latin1'), /acct-1/);
  });

  test('from `volley token` has an instance and a private object', async () => {
    const token = await mint('--instance', 'C0538DF25B535959',
      '--private', '{"id": 76561198012345677}').output();
    assert.match(claimsOf(token),
      /"private":\{"id":76561198012345677\}.*"instance":"c0538df25b535959"/);
    assert.doesNotMatch(claimsOf(await mint().output()), /instance|private/);
    await mint('--data', '{"id": 1, "id": 2}').fails(1, /"id" appears twice/);
    await mint('--instance', 'c0538df2').fails(2, /--instance takes 16 hex digits/);
    await mint('--private', JSON.stringify(objectOf(1025)))
      .fails(2, /--private must be at most 1024/);
  });
});

test('a hello with a bad field is refused by name', async () => {
  const FAULTS = [
    ['match', '名'.repeat(43), {}],
    ['match', '', {}],
    ['player', 'm', { player: 'a\tb' }],
    ['token', 'm', { token: tokenWith({ data: objectOf(3200) }) }],
    ['token', 'm', { token: tokenWith({ data: objectOf(9000) }) }],
    ['data', 'm', { data: JSON.stringify(objectOf(600)) }],
    ['data', 'm', { data: '[1]' }],
  ];
  for (const [field, ...hello] of FAULTS) {
    assert.match(await answerTo(keyed, ...hello), new RegExp(`the hello's "${field}" is too long`));
  }
});

test('names of 32 characters of any script are whole in the result and the replay', async () => {
  const [match, ...players] = ['𠮷', '名', '🙂'].map((character) => character.repeat(32));
  const data = folder();
  const server = await serveAdmin(['--pack', shortPack(30), '--data', data]);
  await server.create(match);
  assert.equal((await server.ask(`matches/${encodeURIComponent(match)}`)).name, match);
  await agree(...players.map((player, seat) =>
    server.bot(match, '--player', player, '--seat', seat)));
  await server.event('ended');
  const [result] = await server.ask('results');
  assert.deepEqual([result.match, result.players], [match, players]);
  const replay = await volley('replay', 'info', `${data}/${result.replay}`, '--json').result();
  assert.deepEqual([replay.match, replay.players], [match, players]);
});

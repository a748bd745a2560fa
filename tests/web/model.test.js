// The game page's model and wording, with no browser: the states that are hard to stage in one.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { INITIAL_STATE, update } from '../../clients/web/game/model.js';
import { dialogOf, summaryOf } from '../../clients/web/game/wording.js';

const MATCH = { kind: 'match', match: 'm', intent: 'join', settings: {} };
const PLAYING = {
  phase: 'playing', seat: 0, paused: false, players: ['ada', 'bob'],
  presence: ['playing', 'playing'], pack: 'embers', settings: { lives: 2 }, ships: null,
  refusal: '', message: '', ending: null, downloadPercent: null,
};
const DEFEAT = { instance: 'a', outcome: 'defeat', teamScore: '70', hasBegun: true, message: '' };

const progressed = (change) =>
  ({ type: 'progressed', activity: MATCH, progress: { ...PLAYING, ...change } });
const over = (change) => progressed({ phase: 'over', ending: { ...DEFEAT, ...change } });
const REMATCH = { name: 'm', instance: 'b', players: 1, seats: 2, names: ['bob'] };
const listed = (change) => ({ type: 'listed', listing: { matches: [{ ...REMATCH, ...change }] } });
const after = (...actions) =>
  [{ type: 'chose', activity: MATCH }, ...actions].reduce(update, INITIAL_STATE);

test('a rematch asks for the pack and settings that were played, whoever comes first', () => {
  const [{ activity }] = dialogOf(after(over())).offers;
  assert.deepEqual([activity.pack, activity.settings, activity.intent, activity.ending],
    ['embers', { lives: 2 }, undefined, undefined]);
});

test('only a later match of the name, with a player and a free seat, is a rematch', () => {
  assert.match(dialogOf(after(over(), listed())).text, /bob is waiting for a rematch/);
  for (const other of [{ instance: 'a' }, { name: 'n' }, { players: 0 }, { players: 2 }]) {
    assert.equal(dialogOf(after(over(), listed(other))).text, 'The team scored 70.');
  }
});

test('the question of leaving outlasts a pause and a lost connection, but not the match', () => {
  const asked = [progressed(), { type: 'askedToLeave' }];
  for (const change of [{ paused: true }, { phase: 'reconnecting' }]) {
    assert.match(dialogOf(after(...asked, progressed(change))).title, /^Leave/);
  }
  assert.equal(dialogOf(after(...asked, over())).title, 'Defeat');
});

test('a match that is abandoned says why', () => {
  const { text } = dialogOf(after(over({ outcome: 'abandoned', message: 'the rules trapped' })));
  assert.equal(text, 'The rules trapped. The team scored 70.');
});

test('a download shows how far it is, unless the session has failed', () => {
  const downloading = { phase: 'connecting', downloadPercent: 40 };
  assert.deepEqual(dialogOf(after(progressed(downloading))),
    { title: 'Downloading the pack', text: '40%' });
  const failed = progressed({ ...downloading, phase: 'failed', message: 'the server is gone' });
  assert.equal(dialogOf(after(failed)).text, 'The server is gone.');
});

test('a match of one seat has no partner to tell of', () => {
  const alone = progressed({ players: ['ada'], presence: ['playing'] });
  assert.equal(summaryOf(after(alone)), 'Playing alone · embers, 2 lives');
});

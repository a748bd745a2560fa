// The browser's history, as activities.
//
// Whatever is chosen on the page has one entry, just after one of the lobby. So Back always leads
// to the lobby, and never to a match that was left. An entry keeps how its match ended, so a reload
// shows the result again.
import { addressOf, readActivity } from './address.js';
import { LOBBY } from './model.js';

/** @import { Activity } from './model.js' */

/** Throws as `readActivity` does. @returns {Activity} */
export function readEntry() {
  const activity = readActivity(location);
  return activity.kind === 'match' ? { ...activity, ending: history.state?.ending } : activity;
}

/** Makes the current entry hold an activity. @param {Activity} activity */
export function writeEntry(activity) {
  const ending = activity.kind === 'match' ? activity.ending : undefined;
  const followsLobby = Boolean(history.state?.followsLobby);
  history.replaceState({ followsLobby, ending }, '', addressOf(activity));
}

/** Goes to the entry for an activity that the player has chosen. @param {Activity} activity */
export function enter(activity) {
  if (activity.kind !== 'lobby' && !history.state?.followsLobby) {
    writeEntry(LOBBY);
    history.pushState({ followsLobby: true }, '');
  }
  writeEntry(activity);
}

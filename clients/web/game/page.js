// The elements of index.html: `render` makes them show a state, and `bindPage` turns what is done
// to them into actions.
import { invitationTo, readInvitation, readSettings } from './address.js';
import { PAGE_KEYS, dragHelpOf, focusButtonOf, keysOf } from './help.js';
import { actualActivity, isUnderWay } from './model.js';
import { playerName, setPlayerName } from './storage.js';
import { describeOpenMatch, dialogOf, summaryOf } from './wording.js';

/** @import { Action, Activity, OpenMatch, Settings, Ships, State } from './model.js' */
/** @import { Offer } from './wording.js' */

/**
 * @typedef {object} Handlers
 * @property {(action: Action) => void} dispatch
 * @property {(offer: Offer) => void} accept
 * @property {() => void} leave
 * @property {() => void} escape
 * @property {(file: File) => void} openFile
 */

/** @param {string} id @returns {any} */
export const element = (id) => document.getElementById(id);

/** @param {string} tag @param {string} textContent @param {object} [properties] */
const create = (tag, textContent, properties) =>
  Object.assign(document.createElement(tag), { textContent }, properties);

/** @param {string} label @param {() => void} onclick */
const button = (label, onclick) => create('button', label, { onclick });

/** Sets text only when it differs, since a screen reader reads out each change. */
const setText = (/** @type {string} */ id, text = '') => {
  if (element(id).textContent !== text) element(id).textContent = text;
};

/** @param {string} id @param {unknown} isShown */
const show = (id, isShown) => (element(id).hidden = !isShown);

/**
 * Makes a parent hold one child for each item. A child whose item is unchanged stays in place, and
 * so keeps the focus.
 * @template T
 * @param {string} id @param {T[]} items @param {(item: T) => HTMLElement} build
 */
function setChildren(id, items, build) {
  /** @type {HTMLElement} */
  const parent = element(id);
  const keys = items.map((item) => JSON.stringify(item));
  const keyOf = (/** @type {Element | undefined} */ child) => child?.getAttribute('data-key') ?? '';
  for (const child of [...parent.children]) if (!keys.includes(keyOf(child))) child.remove();
  items.forEach((item, index) => {
    if (keyOf(parent.children[index]) === keys[index]) return;
    const child = build(item);
    child.dataset.key = keys[index];
    parent.insertBefore(child, parent.children[index] ?? null);
  });
  while (parent.children.length > items.length) parent.lastElementChild?.remove();
}

const drawMatchName = () => `match-${Math.random().toString(36).slice(2, 7)}`;

/**
 * If the form is wrong, the browser says so, and `use` is not called.
 * @param {(settings: Settings) => void} use
 */
function withSettings(use) {
  if (element('setup').reportValidity()) use(readSettings(new FormData(element('setup'))));
}

/** @param {OpenMatch} match @param {(activity: Activity) => void} choose */
function matchRow(match, choose) {
  const { title, details } = describeOpenMatch(match);
  const join = (/** @type {boolean} */ spectate) =>
    choose({ kind: 'match', match: match.name, intent: 'join', spectate, settings: {} });
  const [row, label] = [create('li', ''), create('div', '')];
  label.append(create('span', title), create('small', details));
  row.append(label);
  if (match.holdsSeat) row.append(button('Rejoin', () => join(false)));
  else if (match.players < match.seats) row.append(button('Join', () => join(false)));
  row.append(button('Watch', () => join(true)));
  return row;
}

/** @param {State} state @param {Handlers} handlers */
function renderLobby({ listing, offlinePacks, notice }, { dispatch }) {
  const choose = (/** @type {Activity} */ activity) => dispatch({ type: 'chose', activity });
  setText('problem', notice);
  for (const access of ['asking', 'down', 'keyed', 'open']) {
    show(`server-${access}`, listing.access === access);
  }
  if (listing.access === 'open') {
    const others = listing.packs.filter((pack) => pack !== listing.defaultPack);
    setChildren('pack', [listing.defaultPack, ...others], (pack) => create('option', pack));
    show('pack', others.length > 0);
  }
  setChildren('matches', listing.matches, (match) => matchRow(match, choose));
  setChildren('packs', offlinePacks, (pack) =>
    button(pack, () => withSettings((settings) => choose({ kind: 'offline', pack, settings }))));
}

/** @param {Ships} ships */
function renderHelp(ships) {
  const keys = keysOf(ships);
  setChildren('key-list', [...keys, ...PAGE_KEYS], ([names, does]) => {
    const row = create('div', '');
    row.append(create('dt', names), create('dd', does));
    return row;
  });
  setText('play-keys', keys.map(([names, does]) => `${names}: ${does}`).join(' · '));
  setText('drag-help', dragHelpOf(ships));
  setText('drag-hint', dragHelpOf(ships));
  setText('focus-button', focusButtonOf(ships));
  show('bomb-button', ships.hasBombs);
}

/** @param {State} state @param {Handlers} handlers */
function renderField(state, { accept }) {
  const { progress, playback, margins, notice } = state;
  const activity = actualActivity(state);
  const dialog = dialogOf(state);
  show('dialog', dialog);
  setText('title', dialog?.title);
  setText('text', dialog?.text);
  show('keys', dialog?.showsKeys && progress?.ships);
  show('invite', dialog?.showsInvitation);
  const link = activity.kind === 'match' ? invitationTo(activity) : '';
  if (element('link').value !== link) element('link').value = link;
  setText('copy', state.hasCopiedLink ? 'Copied' : 'Copy');
  for (const [side, pixels] of Object.entries(margins)) {
    element('overlay').style.setProperty(`--${side}`, `${pixels}px`);
  }
  setChildren('offers', dialog?.offers ?? [], (offer) => button(offer.label, () => accept(offer)));

  if (progress?.ships) renderHelp(progress.ships);
  const plays = isUnderWay(state) && progress?.ships && progress.seat !== null;
  const isIdle = activity.kind === 'loading' || activity.kind === 'broken';
  show('notice', notice);
  setText('notice', notice);
  // A result that the history kept comes with no game to draw.
  show('screen', !isIdle && !(state.activity.kind === 'match' && state.activity.ending));
  show('bar', !isIdle);
  setText('summary', summaryOf(state));
  show('play-keys', plays);
  show('touch-buttons', plays);
  show('drag-hint', plays && !dialog);
  show('replay-keys', activity.kind === 'replay');
  show('replay-buttons', activity.kind === 'replay');
  setText('replay-pause', playback?.speed === 0 ? 'Play' : 'Pause');
}

/**
 * The field takes the focus, and not an offer: a player who still holds fire must not accept it.
 * @param {State} state @param {State} before
 */
function renderFocus(state, before) {
  const isLost = !(document.activeElement instanceof HTMLElement) ||
    document.activeElement.offsetParent === null;
  if (state.activity.kind !== 'lobby') {
    const isNew = state.activity !== before.activity || state.asksToLeave !== before.asksToLeave;
    if (isLost || isNew) element('screen').focus();
    return;
  }
  const hasChanged = before.activity !== state.activity ||
    before.listing.access !== state.listing.access;
  if (!hasChanged || !isLost || matchMedia('(pointer: coarse)').matches) return;
  element(state.listing.access === 'keyed' ? 'token' : 'name').focus();
}

/** @param {State} state @param {State} before @param {Handlers} handlers */
export function render(state, before, handlers) {
  const isInLobby = state.activity.kind === 'lobby';
  show('lobby', isInLobby);
  show('field', !isInLobby);
  if (isInLobby) renderLobby(state, handlers);
  else renderField(state, handlers);
  renderFocus(state, before);
}

/** @param {string} id @param {() => void} submit */
function onSubmit(id, submit) {
  element(id).onsubmit = (/** @type {Event} */ event) => {
    event.preventDefault();
    submit();
  };
}

/** @param {Handlers} handlers */
export function bindPage({ dispatch, leave, escape, openFile }) {
  const choose = (/** @type {Activity} */ activity) => dispatch({ type: 'chose', activity });
  element('player').value = playerName();
  element('player').oninput = () => setPlayerName(element('player').value.trim());
  element('name').defaultValue = drawMatchName();

  onSubmit('setup', () => element('name').focus());
  onSubmit('create', () => withSettings((settings) => {
    const match = element('name').value.trim();
    const pack = element('pack').selectedIndex > 0 ? element('pack').value : undefined;
    // The name stays taken for a while after a match. One that the player typed is left as it is.
    element('name').defaultValue = drawMatchName();
    choose({ kind: 'match', match, intent: 'create', pack, settings });
  }));
  onSubmit('invitation', () => {
    try {
      choose(readInvitation(element('token').value));
    } catch (error) {
      dispatch({ type: 'warned', notice: /** @type {Error} */ (error).message });
    }
  });

  element('leave').onclick = leave;
  addEventListener('keydown', ({ key, repeat }) => {
    if (key === 'Escape' && !repeat) escape();
  });
  element('link').onfocus = () => element('link').select();
  element('copy').onclick = () => {
    element('link').select();
    // A page that came by plain HTTP, as on a LAN, has no navigator.clipboard.
    if (document.execCommand('copy')) dispatch({ type: 'copiedLink' });
    element('copy').focus();
  };

  element('replay').onchange = () => {
    const [file] = element('replay').files;
    // Choosing the same file again would otherwise be no change.
    element('replay').value = '';
    if (file) openFile(file);
  };
  addEventListener('dragover', (event) => event.preventDefault());
  addEventListener('drop', (event) => {
    const file = event.dataTransfer?.files[0];
    // A link that is dropped beside an input would take the tab away from the match.
    if (file || !(event.target instanceof HTMLInputElement)) event.preventDefault();
    if (file) openFile(file);
  });
}

// Runs one activity of the shooter: its session or replay from volley-web, and the view that
// clients/web/wasm/shooter_page.c exports. What the page must know goes out as actions.
import { BUTTONS, SOURCES, readPads } from './buttons.js';
import { openNamePainter } from './names.js';
import { openScreen } from './screen.js';
import { openSpeaker } from './speaker.js';
import { playerName, raiseBestScore, setSeat } from './storage.js';
import { replayWarning } from './wording.js';

/** @import { Game, Replay, Session, SessionCallbacks, Status } from 'volley-web' */
/** @import { Action, Activity, Match, Progress, Ships } from './model.js' */

const HASHES_KEPT = 4096;

// Shift is not among these, since it also goes with Tab.
const PLAYING_BUTTONS =
  BUTTONS.left | BUTTONS.right | BUTTONS.up | BUTTONS.down | BUTTONS.fire | BUTTONS.bomb;

/** In the order of `volley_phase`. */
const PHASES = ['connecting', 'waiting', 'playing', 'reconnecting', 'over', 'left', 'failed'];

/** @param {Status} status */
function endingFrom({ instance, result: { outcome, teamScore }, confirmedTick, message }) {
  const hasBegun = confirmedTick > 0;
  return { instance, outcome, teamScore: teamScore.toLocaleString('en'), hasBegun, message };
}

/** @param {Status} status @param {Ships | null} ships @returns {Progress} */
function progressOf(status, ships) {
  const { phase, seat, paused, players, presence, pack, settings, refusal, message } = status;
  const ending = phase === 'over' ? endingFrom(status) : null;
  const { downloadedBytes: part, downloadBytes: whole } = status;
  const downloadPercent = part < whole ? Math.floor((100 * part) / whole) : null;
  return {
    phase, seat, paused, players, presence, pack, settings, ships, refusal, message, ending,
    downloadPercent,
  };
}

export class Shooter {
  #game;
  #view;
  #servers;
  #dispatch;
  #onStartPressed;
  #draw;
  #paintNames;
  #play;
  #canvas;

  /** @type {Session | null} */
  #session = null;
  /** @type {Replay | null} */
  #replay = null;
  /** Of the pack that is being played, once that is known. @type {bigint | null} */
  #bestScore = null;
  /** By tick, modulo HASHES_KEPT. @type {string[]} */
  #hashes = [];
  /** @type {Ships | null} */
  #ships = null;
  #hasNotedSeat = false;
  /** By source. @type {number[]} */
  #held = [];
  #pixelsPerUnit = 1;

  /**
   * @param {Game} game @param {HTMLCanvasElement} canvas @param {URL[]} servers
   * @param {(action: Action) => void} dispatch
   * @param {() => void} onStartPressed Enter or Start, when there is no game under way.
   */
  constructor(game, canvas, servers, dispatch, onStartPressed) {
    this.#game = game;
    this.#view = game.exports;
    this.#canvas = canvas;
    this.#servers = servers;
    this.#dispatch = dispatch;
    this.#onStartPressed = onStartPressed;
    this.#draw = openScreen(canvas, game);
    this.#paintNames = openNamePainter(canvas);
    this.#play = openSpeaker(game);
  }

  // ---- Starting and stopping ----

  /** Throws, and says why, if the activity cannot start. @param {Activity} activity */
  start(activity) {
    if (activity.kind === 'replay') {
      this.#replay = this.#game.openReplay(activity.bytes);
      this.#view.shooter_show(0, this.#replay.address);
      const notice = replayWarning(activity.name, this.#replay.status);
      if (notice) this.#dispatch({ type: 'warned', notice });
      return;
    }
    if (activity.kind === 'match' && !activity.ending) this.#session = this.#connect(activity);
    if (activity.kind === 'offline') {
      const { pack, settings } = activity;
      const player = playerName();
      const callbacks = this.#callbacks(activity);
      this.#session = this.#game.playOffline({ pack, settings, player, ...callbacks });
    }
    if (this.#session) this.#view.shooter_show(this.#session.address, 0);
  }

  /** @param {boolean} givesUpSeat Otherwise the server holds it, as for a tab that was closed. */
  stop(givesUpSeat) {
    if (givesUpSeat) {
      this.#session?.leave();
      if (this.#hasNotedSeat) this.#noteSeat(false);
    }
    this.#session?.close();
    this.#replay?.close();
    this.#session = this.#replay = this.#bestScore = this.#ships = null;
    this.#hasNotedSeat = false;
    this.#hashes = [];
    this.#view.shooter_show(0, 0);
  }

  /** @param {Match} activity */
  #connect(activity) {
    const { match, intent, token, pack, settings, spectate, corruptAt } = activity;
    const player = activity.player ?? playerName();
    return this.#game.connect({
      server: this.#servers, match, intent, token, pack, settings, player,
      seat: spectate ? 'spectator' : 'any',
      ...this.#callbacks(activity),
      onStep: (state, tick) => {
        if (tick === corruptAt) this.#view.shooter_plant_fault(state);
      },
    });
  }

  /** @param {Activity} activity @returns {SessionCallbacks} */
  #callbacks(activity) {
    return {
      input: (input, { state, seat }) => input.setUint8(0, this.#view.shooter_input(state, seat)),
      onEvent: ({ certainty, type, seat, x, y, value }) => {
        if (certainty === 'predicted') this.#view.shooter_event(type, seat ?? -1, x, y, value);
      },
      onConfirmed: (tick, hash) => (this.#hashes[tick % HASHES_KEPT] = hash),
      onUpdate: (status) => {
        this.#view.shooter_note_update();
        this.#keepBestScore(status);
        if (activity.kind === 'match' && !this.#hasNotedSeat) this.#noteSeat(true);
        this.#ships ??= this.#readShips();
        this.#dispatch({ type: 'progressed', activity, progress: progressOf(status, this.#ships) });
      },
    };
  }

  /** The lobby offers a way back to a seat that is noted as held. @param {boolean} isHeld */
  #noteSeat(isHeld) {
    const status = this.#session?.status;
    if (!status?.instance || status.seat === null) return;
    setSeat(status.instance, status.seat, isHeld);
    this.#hasNotedSeat = true;
  }

  /** @returns {Ships | null} */
  #readShips() {
    const state = this.#session?.state;
    if (!state) return null;
    return {
      hasThrust: Boolean(this.#view.shooter_has_thrust(state)),
      hasBombs: Boolean(this.#view.shooter_has_bombs(state)),
    };
  }

  /** @param {Status} status */
  #keepBestScore({ pack, seat, confirmedResult }) {
    const score = seat === null ? 0n : BigInt(confirmedResult.teamScore);
    if (!pack || (this.#bestScore !== null && score <= this.#bestScore)) return;
    this.#bestScore = raiseBestScore(pack, pack === this.#game.packs[0], score);
  }

  // ---- Input ----

  /** Says all that one source now holds. @param {number} source @param {number} buttons */
  hold(source, buttons) {
    const pressed = buttons & ~this.#held[source];
    this.#held[source] = buttons;
    if (pressed & PLAYING_BUTTONS) this.#dispatch({ type: 'stayed' });
    if (this.#view.shooter_hold(source, buttons)) this.#onStartPressed();
  }

  /** In CSS pixels. @param {boolean} down @param {number} movedX @param {number} movedY */
  drag(down, movedX, movedY) {
    this.#view.shooter_drag(down, movedX / this.#pixelsPerUnit, -movedY / this.#pixelsPerUnit);
  }

  /** @param {boolean} paused */
  pause(paused) {
    this.#session?.pause(paused);
  }

  restartReplay() {
    this.hold(SOURCES.touch, BUTTONS.start);
    this.hold(SOURCES.touch, 0);
  }

  /** For a tab that is going out of sight: nothing reads its pads until it is back. */
  letGo() {
    for (const source of SOURCES.pads) this.hold(source, 0);
    this.drag(false, 0, 0);
  }

  // ---- Output ----

  /** @param {number} elapsedSeconds */
  frame(elapsedSeconds) {
    readPads((source, buttons) => this.hold(source, buttons));
    if (!this.#session && !this.#replay) return;
    this.#session?.update();
    this.#paintNames((this.#session ?? this.#replay)?.status.players ?? []);
    const isUpright = this.#canvas.clientHeight > this.#canvas.clientWidth;
    const fraction = this.#session?.fraction() ?? 1;
    const best = this.#bestScore ?? 0n;
    const list = this.#view.shooter_frame(elapsedSeconds, fraction, best, isUpright);
    this.#pixelsPerUnit = this.#draw(list) || 1;
    this.#play(this.#view.shooter_take_sounds());
    this.#dispatch({ type: 'laidOut', margins: this.#measureMargins(list, isUpright) });
    if (this.#replay) this.#reportPlayback(this.#replay);
  }

  /** The frame is centred in the canvas. @param {number} list @param {boolean} isUpright */
  #measureMargins(list, isUpright) {
    const [width, height] = new Float32Array(this.#game.memory.buffer, list, 2);
    const { clientWidth, clientHeight } = this.#canvas;
    const scale = this.#pixelsPerUnit;
    if (isUpright) {
      const top = (clientHeight - height * scale) / 2;
      const bottom = clientHeight - top - this.#view.shooter_field_height() * scale;
      return { left: 0, right: 0, bottom };
    }
    const left = (clientWidth - width * scale) / 2;
    const right = clientWidth - left - this.#view.shooter_field_width() * scale;
    return { left, right, bottom: 0 };
  }

  /** @param {Replay} replay */
  #reportPlayback({ status: { tick, tickCount, paused, result } }) {
    const outcome = tick === tickCount ? result.outcome : null;
    const speed = this.#view.shooter_replay_speed();
    this.#dispatch({ type: 'replayed', playback: { speed, isMatchPaused: paused, outcome } });
  }

  /** For the console: the session's figures, and the hash of a recent tick. @param {number} tick */
  figures(tick) {
    const status = this.#session?.status;
    return {
      phase: PHASES.indexOf(status?.phase ?? 'connecting'),
      seat: status?.seat ?? (status?.spectating ? -1 : -2),
      tick: status?.tick ?? this.#replay?.status.tick ?? 0,
      confirmed_tick: status?.confirmedTick ?? 0,
      desyncs: status?.desyncs ?? 0,
      resyncs: status?.resyncs ?? 0,
      hash: this.#hashes[tick % HASHES_KEPT] ?? '0'.repeat(16),
      best_score: Number(this.#bestScore ?? 0),
    };
  }
}

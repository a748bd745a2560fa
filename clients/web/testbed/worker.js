// The worker in which a script runs and is drawn, so that none can hold up the editor. A pack's
// limits bound each tick, and a long seek is cut into slices, so every request is soon answered.
import init from '../pkg/bs.js';
import { drawField } from './field.js';
import { steering } from './players.js';
import { Tape, judge } from './tape.js';

/** @import { Point } from './geometry.js' */
/** @import { Input, Settings } from './inputs.js' */
/** @import { Pilot } from './players.js' */
/** @import { Fault, Verdict } from './tape.js' */

/**
 * @typedef {{ type: 'show', source?: string, tick: number, cutAt?: number, settings: Settings,
 *   pilots: Pilot[], pointer: Point, circles: boolean, scale: number,
 *   moving: boolean }} ShowRequest
 * @typedef {{ type: 'load', source: string } | ShowRequest} Request
 * @typedef {{ source?: string, tick: number, recorded: number, actors: number, hash: string,
 *   inputs: Input[], faults: Fault[], image: ImageBitmap }} Picture
 * @typedef {{ type: 'loaded', verdict: Verdict } | { type: 'shown', picture: Picture }
 *   | { type: 'progressed', tick: number } | { type: 'failed', message: string }} Answer
 */

const SLICE_MS = 100;

/** @type {Promise<Tape> | undefined} */
let opened;

/** @param {Tape} tape @param {ShowRequest} request @returns {Answer} */
function show(tape, { source, tick, cutAt, settings, pilots, pointer, circles, scale }) {
  tape.load(source);
  if (cutAt !== undefined) tape.cut(cutAt);
  tape.configure(settings);
  if (!tape.seek(tick, performance.now() + SLICE_MS, steering(tape, pilots, pointer))) {
    return { type: 'progressed', tick: tape.tick };
  }
  const { vm, inputs, faults } = tape;
  const picture = {
    source, tick, inputs, faults,
    recorded: tape.record.length,
    actors: vm.bullets().count + vm.lasers().count,
    hash: vm.stateHash(),
    image: drawField(vm, tape.ships, scale, circles),
  };
  return { type: 'shown', picture };
}

/** @param {Request} request @returns {Promise<Answer>} */
async function answer(request) {
  try {
    const tape = await (opened ??= init().then(() => new Tape()));
    if (request.type === 'show') return show(tape, request);
    return { type: 'loaded', verdict: judge(request.source) };
  } catch (error) {
    return { type: 'failed', message: String(error) };
  }
}

onmessage = async ({ data }) => {
  const reply = await answer(data);
  postMessage(reply, { transfer: reply.type === 'shown' ? [reply.picture.image] : [] });
};

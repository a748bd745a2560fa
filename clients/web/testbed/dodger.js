// The worker in which the dodge bot thinks. It is sent a snapshot, and answers with velocities.
import init, { Vm } from '../pkg/bs.js';
import { PACK_BUILTINS } from './tape.js';

/** @typedef {{ source: string, state: Uint8Array, ships: { x: number, y: number }[] }} Question */

/** @type {{ source: string, vm: Vm } | undefined} */
let loaded;

onmessage = async (/** @type {MessageEvent<Question>} */ { data: { source, state, ships } }) => {
  await init();
  if (loaded?.source !== source) {
    loaded?.vm.free();
    loaded = { source, vm: new Vm() };
    loaded.vm.load(PACK_BUILTINS);
    loaded.vm.load(source);
  }
  const { vm } = loaded;
  postMessage(vm.restoreBytes(state).ok ? ships.map((ship) => vm.dodge(ship)) : []);
};

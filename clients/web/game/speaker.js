// Plays the sounds that the view computes.

/** @import { Core } from './core.js' */

const SOUND_HZ = 22050;

/**
 * A browser allows sound only after a key or a click, so until then it is silent.
 * @param {Core} core
 * @returns {(sounds: number) => void} Plays a sound for each bit.
 */
export function openSpeaker(core) {
  /** @type {AudioContext | undefined} */
  let audio;
  /** @type {(AudioBuffer | null)[]} */
  const buffers = [];

  /** @param {AudioContext} context @param {number} sound */
  function synthesise(context, sound) {
    const at = core.c.game_sound(sound, core.out);
    const [count] = core.words(core.out, 1);
    const buffer = count > 0 ? context.createBuffer(1, count, SOUND_HZ) : null;
    buffer?.copyToChannel(new Float32Array(core.memory.buffer, at, count), 0);
    return buffer;
  }

  return (sounds) => {
    if (navigator.userActivation?.hasBeenActive === false) return;
    audio ??= new AudioContext();
    for (let sound = 0; sounds >>> sound; sound++) {
      if (!((sounds >>> sound) & 1)) continue;
      const buffer = (buffers[sound] ??= synthesise(audio, sound));
      if (!buffer) continue;
      const source = new AudioBufferSourceNode(audio, { buffer });
      source.connect(audio.destination);
      source.start();
    }
  };
}

// Plays the sounds that the view computes.

/** @import { Game } from 'volley-web' */

const SOUND_HZ = 22050;

/**
 * A browser allows sound only after a key or a touch, so until then the page is silent.
 * @param {Game} game
 * @returns {(sounds: number) => void} Plays a sound for each bit.
 */
export function openSpeaker(game) {
  /** @type {AudioContext | undefined} */
  let audio;
  /** @type {Map<number, { buffer: AudioBuffer | null, source?: AudioBufferSourceNode }>} */
  const voices = new Map();

  function wake() {
    if (!window.AudioContext || navigator.userActivation?.hasBeenActive === false) return;
    audio ??= new AudioContext();
    if (audio.state !== 'running') audio.resume();
  }

  /** @param {number} sound */
  function synthesise(sound) {
    const length = game.exports.shooter_synthesise(sound);
    if (length === 0) return null;
    const buffer = new AudioBuffer({ length, sampleRate: SOUND_HZ });
    const samples = game.exports.shooter_samples();
    buffer.copyToChannel(new Float32Array(game.memory.buffer, samples, length), 0);
    return buffer;
  }

  /**
   * A sound that is played again starts over, so that a volley of them is no louder than one.
   * @param {AudioContext} context @param {number} sound
   */
  function start(context, sound) {
    const voice = voices.get(sound) ?? { buffer: synthesise(sound) };
    voices.set(sound, voice);
    if (!voice.buffer) return;
    voice.source?.stop();
    voice.source = new AudioBufferSourceNode(context, { buffer: voice.buffer });
    voice.source.connect(context.destination);
    voice.source.start();
  }

  // Safari starts a context only from within such a handler. A gamepad's press has none.
  for (const gesture of ['keydown', 'pointerup']) addEventListener(gesture, wake);

  return (sounds) => {
    if (!audio) wake();
    if (audio?.state !== 'running') return;
    for (let sound = 0; sounds >>> sound; sound++) {
      if ((sounds >>> sound) & 1) start(audio, sound);
    }
  };
}

// Plays a pack's sounds. A browser allows that only after a key or a click.
import { DecodedFiles } from './files.js';

/** @import { PackFile } from './files.js' */

const VOICES = 16;

/**
 * @param {(problem: string) => void} report
 * @returns {(file: PackFile, volume: number) => void}
 */
export function openSpeaker(report) {
  /** @type {AudioContext | undefined} */
  let audio;
  /** The oldest is first. @type {Set<AudioBufferSourceNode>} */
  const voices = new Set();
  const sounds = new DecodedFiles('WAV file', async (bytes) => {
    const value = await /** @type {AudioContext} */ (audio).decodeAudioData(bytes);
    return { value, size: 4 * value.length * value.numberOfChannels };
  }, report);

  for (const gesture of ['keydown', 'pointerup']) {
    addEventListener(gesture, () => {
      if (navigator.userActivation?.hasBeenActive === false) return;
      audio ??= new AudioContext();
      if (audio.state !== 'running') audio.resume();
    });
  }

  return async (file, gain) => {
    if (audio?.state !== 'running') return;
    const buffer = await sounds.whenDecoded(file);
    if (!buffer) return;
    const voice = new AudioBufferSourceNode(audio, { buffer });
    if (voices.size >= VOICES) [...voices].at(-VOICES)?.stop();
    voices.add(voice);
    voice.onended = () => voices.delete(voice);
    voice.connect(new GainNode(audio, { gain: Math.min(gain, 1) })).connect(audio.destination);
    voice.start();
  };
}

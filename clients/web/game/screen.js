// Draws the view's batches with WebGL.
import { VERTEX_BYTES, prepareQuads, uploadTexture } from './quads.js';

/** @import { Game } from 'volley-web' */

// As in clients/view/atlas.h and canvas.h.
const ATLAS_SIZE = 512;
const BATCHES_OFFSET = 8;
const BATCH_BYTES = 12;
const LAYERS = 3;
const LAYER_LIGHT = 1;

/** @param {WebGL2RenderingContext} gl @param {Game} game */
function prepare(gl, game) {
  const pixels = game.bytes(game.exports.shooter_atlas(), ATLAS_SIZE * ATLAS_SIZE * 4);
  uploadTexture(gl, new ImageData(new Uint8ClampedArray(pixels), ATLAS_SIZE));
  return prepareQuads(gl);
}

/**
 * @param {HTMLCanvasElement} canvas @param {Game} game
 * @returns {(list: number) => number} Draws the `struct canvas` at this address, and returns
 *   how many CSS pixels one of its units takes.
 */
export function openScreen(canvas, game) {
  const gl = canvas.getContext('webgl2', { alpha: false, antialias: false, depth: false });
  if (!gl) throw new Error('it needs WebGL 2, which this browser lacks or has turned off');
  let size = prepare(gl, game);
  canvas.addEventListener('webglcontextlost', (event) => event.preventDefault());
  canvas.addEventListener('webglcontextrestored', () => (size = prepare(gl, game)));

  return (list) => {
    const [width, height] = new Float32Array(game.memory.buffer, list, 2);
    const fit = Math.min(canvas.clientWidth / width, canvas.clientHeight / height);
    const across = Math.round(width * fit * devicePixelRatio);
    const down = Math.round(height * fit * devicePixelRatio);
    if (canvas.width !== across || canvas.height !== down) {
      Object.assign(canvas, { width: across, height: down });
    }
    gl.viewport(0, 0, across, down);
    gl.uniform2f(size, width, height);
    for (let layer = 0; layer < LAYERS; layer++) {
      const batch = list + BATCHES_OFFSET + layer * BATCH_BYTES;
      const [vertices, quads] = new Uint32Array(game.memory.buffer, batch, 2);
      if (quads === 0) continue;
      gl.blendFunc(gl.SRC_ALPHA, layer === LAYER_LIGHT ? gl.ONE : gl.ONE_MINUS_SRC_ALPHA);
      const bytes = game.bytes(vertices, quads * 4 * VERTEX_BYTES);
      gl.bufferData(gl.ARRAY_BUFFER, bytes, gl.STREAM_DRAW);
      gl.drawElements(gl.TRIANGLES, quads * 6, gl.UNSIGNED_INT, 0);
    }
    return fit;
  };
}

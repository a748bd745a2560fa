// Draws a script's batches with WebGL, on the atlas or on an image of the pack.
import { VERTEX_BYTES, prepareQuads, uploadTexture } from '../quads.js';
import { DecodedFiles } from './files.js';

/** @import { PackFile } from './files.js' */

export class Screen {
  #canvas;
  #gl;
  /** How many CSS pixels one of the picture's units takes, and the picture's size in units. */
  #layout = { fit: 1, width: 1, height: 1 };
  /** All that a lost context takes with it. */
  #resources;

  /**
   * @param {HTMLCanvasElement} canvas @param {ImageData} atlas
   * @param {(problem: string) => void} report
   */
  constructor(canvas, atlas, report) {
    const gl = canvas.getContext('webgl2', { alpha: false, antialias: false, depth: false });
    if (!gl) throw new Error('it needs WebGL 2, which this browser lacks or has turned off');
    /** @param {ArrayBuffer} bytes */
    const decode = async (bytes) => {
      const bitmap = await createImageBitmap(new Blob([bytes]),
        { premultiplyAlpha: 'none', colorSpaceConversion: 'none' });
      const [value, size] = [uploadTexture(gl, bitmap), 4 * bitmap.width * bitmap.height];
      bitmap.close();
      return { value, size, release: () => gl.deleteTexture(value) };
    };
    const prepare = () => ({
      size: prepareQuads(gl),
      atlas: uploadTexture(gl, atlas),
      images: new DecodedFiles('PNG', decode, report),
    });
    this.#canvas = canvas;
    this.#gl = gl;
    this.#resources = prepare();
    canvas.addEventListener('webglcontextlost', (event) => event.preventDefault());
    canvas.addEventListener('webglcontextrestored', () => (this.#resources = prepare()));
  }

  /** @param {number} width @param {number} height @param {number} rgb */
  clear(width, height, rgb) {
    const [canvas, gl] = [this.#canvas, this.#gl];
    const fit = Math.min(canvas.clientWidth / width, canvas.clientHeight / height);
    const [across, down] = [width, height].map((side) => Math.round(side * fit * devicePixelRatio));
    if (canvas.width !== across || canvas.height !== down) {
      Object.assign(canvas, { width: across, height: down });
    }
    this.#layout = { fit, width, height };
    gl.viewport(0, 0, across, down);
    gl.uniform2f(this.#resources.size, width, height);
    gl.clearColor((rgb >> 16 & 255) / 255, (rgb >> 8 & 255) / 255, (rgb & 255) / 255, 1);
    gl.clear(gl.COLOR_BUFFER_BIT);
  }

  /** @param {Uint8Array} vertices @param {boolean} isAdditive @param {PackFile | null} image */
  draw(vertices, isAdditive, image) {
    const gl = this.#gl;
    const texture = image ? this.#resources.images.ifDecoded(image) : this.#resources.atlas;
    if (!texture) return;
    gl.bindTexture(gl.TEXTURE_2D, texture);
    gl.blendFunc(gl.SRC_ALPHA, isAdditive ? gl.ONE : gl.ONE_MINUS_SRC_ALPHA);
    gl.bufferData(gl.ARRAY_BUFFER, vertices, gl.STREAM_DRAW);
    gl.drawElements(gl.TRIANGLES, vertices.length / VERTEX_BYTES / 4 * 6, gl.UNSIGNED_INT, 0);
  }

  /** Turns CSS pixels on the canvas into a place in the picture. @param {number[]} place */
  toPicture(...place) {
    const { fit, width, height } = this.#layout;
    const { clientWidth, clientHeight } = this.#canvas;
    return [(place[0] - clientWidth / 2) / fit + width / 2,
      (place[1] - clientHeight / 2) / fit + height / 2];
  }
}

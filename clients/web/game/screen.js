// Draws the view's batches with WebGL.

/** @import { Game } from 'volley-web' */

// As in clients/view/atlas.h and canvas.h.
const ATLAS_SIZE = 512;
const BATCHES_OFFSET = 8;
const BATCH_BYTES = 12;
const VERTEX_BYTES = 20;
const QUADS_MAX = 1 << 18;
const LAYERS = 3;
const LAYER_LIGHT = 1;

const VERTEX_SHADER = `#version 300 es
  layout(location = 0) in vec4 place;
  layout(location = 1) in vec4 colour;
  uniform vec2 size;
  out vec2 uv;
  out vec4 tint;
  void main() {
    gl_Position = vec4((place.xy / size * 2.0 - 1.0) * vec2(1, -1), 0, 1);
    uv = place.zw;
    tint = colour;
  }`;

const FRAGMENT_SHADER = `#version 300 es
  precision mediump float;
  uniform sampler2D atlas;
  in vec2 uv;
  in vec4 tint;
  out vec4 pixel;
  void main() { pixel = texture(atlas, uv) * tint; }`;

/** @param {WebGL2RenderingContext} gl @param {Game} game */
function prepare(gl, game) {
  const program = gl.createProgram();
  for (const [type, source] of /** @type {const} */ ([
    [gl.VERTEX_SHADER, VERTEX_SHADER],
    [gl.FRAGMENT_SHADER, FRAGMENT_SHADER],
  ])) {
    const shader = /** @type {WebGLShader} */ (gl.createShader(type));
    gl.shaderSource(shader, source);
    gl.compileShader(shader);
    gl.attachShader(program, shader);
  }
  gl.linkProgram(program);
  gl.useProgram(program);

  const corners = [0, 1, 2, 0, 2, 3];
  const indices = new Uint32Array(QUADS_MAX * 6);
  for (let i = 0; i < indices.length; i++) indices[i] = Math.floor(i / 6) * 4 + corners[i % 6];
  gl.bindBuffer(gl.ELEMENT_ARRAY_BUFFER, gl.createBuffer());
  gl.bufferData(gl.ELEMENT_ARRAY_BUFFER, indices, gl.STATIC_DRAW);
  gl.bindBuffer(gl.ARRAY_BUFFER, gl.createBuffer());
  gl.vertexAttribPointer(0, 4, gl.FLOAT, false, VERTEX_BYTES, 0);
  gl.vertexAttribPointer(1, 4, gl.UNSIGNED_BYTE, true, VERTEX_BYTES, 16);
  gl.enableVertexAttribArray(0);
  gl.enableVertexAttribArray(1);

  const pixels = game.bytes(game.exports.shooter_atlas(), ATLAS_SIZE * ATLAS_SIZE * 4);
  gl.bindTexture(gl.TEXTURE_2D, gl.createTexture());
  gl.texImage2D(gl.TEXTURE_2D, 0, gl.RGBA, ATLAS_SIZE, ATLAS_SIZE, 0, gl.RGBA, gl.UNSIGNED_BYTE,
    pixels);
  gl.generateMipmap(gl.TEXTURE_2D);
  gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MIN_FILTER, gl.LINEAR_MIPMAP_NEAREST);
  gl.enable(gl.BLEND);
  return gl.getUniformLocation(program, 'size');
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

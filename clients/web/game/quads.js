// Readies WebGL for the quads of clients/view/canvas.h.

export const VERTEX_BYTES = 20;
const QUADS_MAX = 1 << 18;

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

/** Returns the uniform that takes the picture's size. @param {WebGL2RenderingContext} gl */
export function prepareQuads(gl) {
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
  gl.enable(gl.BLEND);
  return gl.getUniformLocation(program, 'size');
}

/** The texture stays bound. @param {WebGL2RenderingContext} gl @param {TexImageSource} image */
export function uploadTexture(gl, image) {
  const texture = gl.createTexture();
  gl.bindTexture(gl.TEXTURE_2D, texture);
  gl.texImage2D(gl.TEXTURE_2D, 0, gl.RGBA, gl.RGBA, gl.UNSIGNED_BYTE, image);
  gl.generateMipmap(gl.TEXTURE_2D);
  gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MIN_FILTER, gl.LINEAR_MIPMAP_NEAREST);
  for (const axis of [gl.TEXTURE_WRAP_S, gl.TEXTURE_WRAP_T]) {
    gl.texParameteri(gl.TEXTURE_2D, axis, gl.CLAMP_TO_EDGE);
  }
  return texture;
}

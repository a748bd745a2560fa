// Paints the players' names into the atlas with the browser's fonts, which know more scripts than
// the view's own font does.

// As in clients/view/atlas.h.
const STRIP_TOP = 192;
const STRIP_WIDTH = 256;
const STRIP_HEIGHT = 64;
const STRIPS = 2;

const MARGIN = 4;
const FONT = '600 32px system-ui, sans-serif';

/** A long name ends in dots. @param {CanvasRenderingContext2D} pen @param {string} name */
function fit(pen, name) {
  const characters = [...name];
  let shown = name;
  while (pen.measureText(shown).width > STRIP_WIDTH - 2 * MARGIN && characters.pop()) {
    shown = `${characters.join('')}…`;
  }
  return shown;
}

/**
 * @param {HTMLCanvasElement} screen Its context has the atlas bound.
 * @returns {(names: string[]) => void} Takes the names by seat, and is cheap if they are the same.
 */
export function openNamePainter(screen) {
  const gl = /** @type {WebGL2RenderingContext} */ (screen.getContext('webgl2'));
  const strips = Object.assign(document.createElement('canvas'),
    { width: STRIPS * STRIP_WIDTH, height: STRIP_HEIGHT });
  const pen = /** @type {CanvasRenderingContext2D} */ (
    strips.getContext('2d', { willReadFrequently: true }));
  Object.assign(pen, { font: FONT, textAlign: 'left', textBaseline: 'middle' });
  let painted = '';
  screen.addEventListener('webglcontextrestored', () => (painted = ''));

  return (names) => {
    if (painted === JSON.stringify(names)) return;
    painted = JSON.stringify(names);
    pen.clearRect(0, 0, strips.width, strips.height);
    names.forEach((name, seat) =>
      pen.fillText(fit(pen, name), seat * STRIP_WIDTH + MARGIN, STRIP_HEIGHT / 2));

    // The atlas is white where it is clear too, or else its smaller levels would be dim.
    const image = pen.getImageData(0, 0, strips.width, strips.height);
    for (let at = 0; at < image.data.length; at += 4) image.data.fill(255, at, at + 3);
    gl.texSubImage2D(gl.TEXTURE_2D, 0, 0, STRIP_TOP, gl.RGBA, gl.UNSIGNED_BYTE, image);
    gl.generateMipmap(gl.TEXTURE_2D);
  };
}

// Draws the running pattern on a canvas that is off the screen. A kind gets a colour by its name.
import { Flag, LaserPhase } from '../pkg/bs.js';
import { HEIGHT, WIDTH } from './geometry.js';
import { GRAZE_RADIUS, SHIP_RADIUS, SHOT_RADIUS, isHit } from './hits.js';

/** @import { Vm } from '../pkg/bs.js' */
/** @import { Ship } from './tape.js' */

/** @typedef {OffscreenCanvasRenderingContext2D} Pen */

const SPRITE = 20;
const SHIP_COLOURS = ['#6fe3ff', '#ffd166'];

const HUES = new Map([['rose', 335], ['amber', 38], ['mint', 150], ['ice', 195], ['violet', 275]]);

/** @param {string} kind */
const hue = (kind) =>
  HUES.get(kind) ?? [...kind].reduce((sum, letter) => (sum * 31 + letter.charCodeAt(0)) % 360, 7);

/** @type {Map<number, OffscreenCanvas>} */
const glows = new Map();

/** @param {number} colour */
function glow(colour) {
  const known = glows.get(colour);
  if (known) return known;
  const sprite = new OffscreenCanvas(64, 64);
  const pen = /** @type {Pen} */ (sprite.getContext('2d'));
  const fill = (pen.fillStyle = pen.createRadialGradient(32, 32, 0, 32, 32, 32));
  fill.addColorStop(0.16, '#fff');
  fill.addColorStop(0.34, `hsl(${colour} 100% 62%)`);
  fill.addColorStop(0.46, `hsl(${colour} 100% 50% / 25%)`);
  fill.addColorStop(1, `hsl(${colour} 100% 50% / 0)`);
  pen.fillRect(0, 0, 64, 64);
  glows.set(colour, sprite);
  return sprite;
}

/**
 * @param {Pen} pen @param {string} colour
 * @param {number} x @param {number} y @param {number} radius
 */
function circle(pen, colour, x, y, radius) {
  pen.strokeStyle = colour;
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
  pen.stroke();
}

/** @param {Vm} vm @param {Uint16Array} kinds A view, which asking for a name may outlive. */
function huesOf(vm, kinds) {
  return new Map([...new Set(kinds)].map((kind) => [kind, hue(vm.kindName(kind))]));
}

/** @param {Pen} pen @param {Vm} vm */
function drawLasers(pen, vm) {
  const hues = huesOf(vm, vm.lasers().kind);
  const { count, kind, width, phase, progress, points, pointsStart, pointsLen } = vm.lasers();
  pen.lineCap = pen.lineJoin = 'round';
  for (let i = 0; i < count; i++) {
    pen.beginPath();
    for (let at = pointsStart[i]; at < pointsStart[i] + pointsLen[i]; at++) {
      pen.lineTo(points[2 * at], points[2 * at + 1]);
    }
    const full = phase[i] === LaserPhase.Fade ? width[i] * (1 - progress[i]) : width[i];
    pen.lineWidth = phase[i] === LaserPhase.Warn ? 0.8 : full;
    pen.strokeStyle = `hsl(${hues.get(kind[i])} 100% 55% / 70%)`;
    pen.stroke();
    pen.lineWidth *= 0.4;
    pen.strokeStyle = '#fff';
    pen.stroke();
  }
}

/** @param {Pen} pen @param {Vm} vm @param {boolean} circles */
function drawActors(pen, vm, circles) {
  const hues = huesOf(vm, vm.bullets().kind);
  const { count, x, y, kind, flags, delay } = vm.bullets();
  for (let i = 0; i < count; i++) {
    const colour = hues.get(kind[i]) ?? 0;
    pen.lineWidth = flags[i] & Flag.Host ? 2 : 0.6;
    if (flags[i] & Flag.Host) {
      circle(pen, `hsl(${colour} 70% 70%)`, x[i], y[i], 9);
      continue;
    }
    pen.globalAlpha = delay[i] > 0 || circles ? 0.35 : 1;
    pen.drawImage(glow(colour), x[i] - SPRITE / 2, y[i] - SPRITE / 2, SPRITE, SPRITE);
    pen.globalAlpha = 1;
    if (circles && flags[i] & Flag.CanHit) circle(pen, '#7dff8a', x[i], y[i], SHOT_RADIUS);
  }
}

const canvas = new OffscreenCanvas(WIDTH, HEIGHT);

/**
 * @param {Vm} vm @param {Ship[]} ships @param {number} scale Pixels for each unit.
 * @param {boolean} circles Whether to draw what can hit and be hit.
 */
export function drawField(vm, ships, scale, circles) {
  const [width, height] = [WIDTH, HEIGHT].map((units) => Math.max(Math.round(units * scale), 1));
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  const pen = /** @type {Pen} */ (canvas.getContext('2d'));
  pen.setTransform(width / WIDTH, 0, 0, -height / HEIGHT, 0, height);
  pen.fillStyle = '#0a1130';
  pen.fillRect(0, 0, WIDTH, HEIGHT);
  drawLasers(pen, vm);
  drawActors(pen, vm, circles);

  ships.forEach((ship, seat) => {
    const { x, y } = ship;
    pen.fillStyle = isHit(vm, ship) ? '#ff4060' : SHIP_COLOURS[seat];
    pen.fill(new Path2D(`M ${x} ${y + 10} l 7 -17 l -7 4 l -7 -4 z`));
    pen.lineWidth = 0.8;
    if (circles) circle(pen, '#000', x, y, SHIP_RADIUS);
    if (circles) circle(pen, '#ffffff70', x, y, GRAZE_RADIUS);
  });
  return canvas.transferToImageBitmap();
}

// Draws the manual's plot of cost against bullets.
import { writeFileSync } from 'node:fs';

import { costByBullets } from './vm.js';

const [WIDTH, HEIGHT, MARGIN] = [260, 200, 56];
const PATH = 'docs/cost.svg';

/** A round step that reaches `most` in five or fewer. */
function stepFor(most) {
  const power = 10 ** Math.floor(Math.log10(most / 5));
  return [1, 2, 2.5, 5, 10].find((n) => 5 * n * power >= most) * power;
}

function panel({ title, across, up, points }, index) {
  const steps = [0, 1].map((axis) => stepFor(Math.max(...points.map((point) => point[axis]))));
  const x = (value) => (value / steps[0] / 5 * WIDTH).toFixed(1);
  const y = (value) => (HEIGHT - value / steps[1] / 5 * HEIGHT).toFixed(1);
  const label = (value) => (value >= 1000 ? `${value / 1000}k` : value);
  const grid = [0, 1, 2, 3, 4, 5].map((n) => [n * steps[0], n * steps[1]]).map(([a, b]) =>
    `<path d="M0 ${y(b)}h${WIDTH}" stroke="#ddd"/>` +
    `<text x="-6" y="${y(b)}" dy="4" text-anchor="end">${label(b)}</text>` +
    `<text x="${x(a)}" y="${HEIGHT + 16}">${label(a)}</text>`);
  return [
    `<g transform="translate(${MARGIN + index * (WIDTH + MARGIN + 10)} 36)">`,
    `<text x="${WIDTH / 2}" y="-16" font-weight="bold">${title}</text>`,
    `<text x="${WIDTH / 2}" y="${HEIGHT + 36}">${across}</text>`,
    `<text transform="translate(-40 ${HEIGHT / 2}) rotate(-90)">${up}</text>`,
    ...grid,
    ...points.map(([a, b]) => `<circle cx="${x(a)}" cy="${y(b)}" r="3.5" fill="#2563c9"/>`),
    '</g>',
  ].join('\n');
}

export function plot() {
  const tick = { across: 'bullets', up: 'µs a tick' };
  const panels = [
    { title: 'Plain bullets', ...tick, points: costByBullets('field') },
    { title: 'Scripted bullets', ...tick, points: costByBullets('swarm') },
  ];
  writeFileSync(PATH, [
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${panels.length * (WIDTH + MARGIN + 14)} 284"`,
    ' font-family="sans-serif" font-size="12" text-anchor="middle">',
    '<rect width="100%" height="100%" fill="#fff"/>',
    ...panels.map(panel),
    '</svg>\n',
  ].join('\n'));
  console.log(`Wrote ${PATH}.`);
}

// The examples, by title.
import boss from './gallery/boss.bs';
import fans from './gallery/fans.bs';
import fireworks from './gallery/fireworks.bs';
import flower from './gallery/flower.bs';
import freeze from './gallery/freeze.bs';
import hunters from './gallery/hunters.bs';
import lasers from './gallery/lasers.bs';
import leading from './gallery/leading.bs';
import polygons from './gallery/polygons.bs';
import snakes from './gallery/snakes.bs';
import spirals from './gallery/spirals.bs';
import squadron from './gallery/squadron.bs';

/** @type {Record<string, string>} */
export const GALLERY = {
  'Flower': flower,
  'Aimed fans': fans,
  'Leading aim': leading,
  'Two spirals': spirals,
  'Polygons': polygons,
  'Fireworks': fireworks,
  'Snakes': snakes,
  'Laser wheel': lasers,
  'Hunting lasers': hunters,
  'Freeze': freeze,
  'Squadron': squadron,
  'A boss with phases': boss,
};

// Makes random scripts from a seed, in which rings of shots run the same random code: mostly sums
// and steering, with now and then an error or something that touches the rest of the world.

export function generateScript(seed) {
  let state = Math.imul(seed + 1, 0x9e3779b1);
  const below = (count) => {
    state = (Math.imul(state, 1664525) + 1013904223) | 0;
    return Math.floor(((state >>> 8) / 2 ** 24) * count);
  };
  const pick = (...choices) => choices[below(choices.length)];
  const run = (...makers) => pick(...makers)();
  const several = (most, make) => Array.from({ length: 1 + below(most) }, make).join(' ');
  const wildness = pick(0, 2, 6, 15);
  const wild = () => below(100) < wildness;

  // A scope has the locals that can be read, those that can be set, and the helpers to call.
  const bind = (scope, name) =>
    ({ ...scope, locals: [...scope.locals, name], own: [...scope.own, name] });

  function number(scope, depth) {
    if (depth <= 0) {
      return pick(below(9), below(400) / 8, '(x)', '(y)', '(dir)', '(speed)', '(age)', '(self)',
        'sway', 'count', '(:size shape)', ...scope.locals, ...scope.locals);
    }
    const any = (inner = scope) => number(inner, depth - 1 - below(2));
    const name = `n${depth}`;
    if (wild()) {
      return run(() => `(/ ${any()} (mod (self) 5))`, () => `(sqrt (- ${any()} 2))`,
        () => `(if (= (mod (self) 7) 0) ${pick('nil', 'shape', 'sizes', '1e300', '1e12')} 1)`,
        () => `(or (${pick('dir', 'speed', 'x')} :actor ${pick('nil', '(self)', neighbour())}) 0)`,
        () => `(if (alive? ${neighbour()}) 1 2)`, () => `(len (conj sizes ${any()}))`,
        () => `(pick [1 2 ${any()}])`, () => `(if (= (pair :left 1 :size ${any()}) shape) 1 2)`,
        () => `(reduce + 0 (map (fn [item] (* item 2)) sizes))`);
    }
    return run(
      () => `(${pick('+', '-', '*')} ${any()} ${any()})`,
      () => `(${pick('+', '-', 'min', 'max', 'atan2')} ${any()} ${any()})`,
      () => `(${pick('/', 'mod')} ${any()} ${1 + below(7)})`,
      () => `(${pick('sin', 'cos', 'sin', 'abs', 'floor', '-')} ${any()})`,
      () => pick('(rand)', '(rand-int 4)', '(aim)', '(target-x)', '(tick)', "(input 'rank)"),
      () => `(if ${test(scope, depth - 1)} ${any()} ${any()})`,
      () => `(let [${name} ${any()}] ${any(bind(scope, name))})`,
      () => `(:${pick('left', 'size')} (pair :left ${any()} :size ${any()}))`,
      () => `(:left (if ${test(scope, 0)} shape held))`,
      () => `((fn [${name}] ${any(bind({ ...scope, own: [] }, name))}) ${any()})`,
      () => `((nth scalers ${pick(0, '(mod (self) 3)')}) ${any()})`,
      () => `(clamp ${any()} 1 ${any()})`,
      () => (scope.helpers > 0
        ? `(helper-${below(scope.helpers)} ${any()} ${pick('', `:by ${any()}`)})` : any()));
  }

  const neighbour = () => `(+ (self) ${pick(-2, -1, 1, 3)})`;

  const test = (scope, depth) => run(
    () => `(${pick('<', '>', '<=', '=')} ${number(scope, depth)} ${number(scope, depth)})`,
    () => `(< (rand) ${pick(0.05, 0.5, 0.95)})`,
    () => `(${pick('and', 'or')} (> (age) ${below(30)}) (not (< (x) 192)))`,
    () => `(= (mod (self) ${2 + below(9)}) 0)`);

  function statement(scope, depth) {
    const value = () => number(scope, below(4));
    const body = (inner = scope) => several(3, () => statement(inner, depth - 1));
    const name = `s${depth}`;
    if (wild()) {
      return `(when ${test(scope, 0)} ${run(() => '(vanish)', () => '(set! count (+ count 1))',
        () => `(set! held (pair :left ${value()} :size 1))`, () => '(fire :life 3)',
        () => `(${pick('set-dir', 'set-speed')} 2 :actor ${neighbour()})`,
        () => `(vanish :actor ${neighbour()})`, () => `(emit 'seen ${value()})`,
        () => `(${pick('set-dir', 'set-speed')} 1.5 :over 6)`, () => '(set-turn 2)',
        () => `(${pick('set-turn 0', 'set-accel 0', 'set-accel -0.1', 'drift 1 0', 'velocity 1 1')}
                :actor ${pick('(self)', neighbour())})`,
        () => `(repeat 3 (fire :turn ${pick(0, 1, '(pick [1 2])')} :accel (pick [-0.3 -0.3 0.1])
                :min-speed (pick [0 0 (* -1 0) 0.5]) :max-speed (pick [2 2 3])))`,
        () => '(move-to 100 100 :over 9)', () => "(when (< (rand) 0.05) (cancel :tags 'odd))",
        () => '(on-death (fn [] (set! count 0)))', () => '(when (< (age) 9) (fork (wait 3)))',
        () => '(until (> (rand) 0.7) (wait 5))', () => '(wait 130)', () => '(repeat 700)')})`;
    }
    const plain = [
      () => `(set-dir ${value()})`, () => `(set-dir (+ (dir) ${value()}))`,
      () => `(set-speed (${pick('sin', 'cos', 'min 2')} ${value()}))`,
      () => `(wait ${pick(1, 2, 4, 0, '(rand 4)', '(+ 1 (mod (self) 2))')})`,
      () => (scope.own.length > 0 ? `(set! ${pick(...scope.own)} ${value()})` : value()),
    ];
    if (depth <= 0) return run(...plain);
    return run(...plain,
      () => `(if ${test(scope, 1)} (do ${body()}) (do ${body()}))`,
      () => `(for [${name} ${pick(2, 'sizes', '(mod (self) 3)', `[1 ${value()}]`)}] ${
        body(bind(scope, name))})`,
      () => `(let [${name} ${value()}] ${body(bind(scope, name))})`,
      () => `(let [kept (pair :left [${value()}] :size ${value()})] ${body()}
               (for [turn (:left kept)] (set-dir (+ turn (:size kept)))))`,
      () => `(let [act (fn [] ${body({ ...scope, own: [] })})] (wait 1) (act))`,
      () => `(let [turns 2] (while (> turns 0) ${body()} (set! turns (- turns 1))))`,
      () => `(homing :ticks 3 :turn ${value()})`);
  }

  const scope = (helpers, ...locals) => ({ locals, own: locals, helpers });
  const helper = (index) => `(defn helper-${index} [given :by 3]
    ${pick('', statement(scope(index, 'given', 'by'), 1))}
    ${number(scope(index, 'given', 'by'), 2)})`;
  const shot = (index) => `(defn shot-${index} [start]
    (repeat ${3 + below(20)} (wait ${1 + below(3)})
      ${several(3, () => statement(scope(3, 'start'), 2))})
    ${pick('', '(vanish)')})`;
  const volley = () => `(let [start (rand 9)]
    (ring ${pick(3, 9, 20, 70)} :dir (rand 360) :tags '${pick('odd', 'even')}
      ${pick('', '', ':delay 4', ':accel 0.01', ':turn 1', ':turn 2 :accel 0.1 :life 30')}
      :do (fn [] (shot-${below(2)} start))))`;
  const limit = (usual, ...tight) => (below(6) === 0 ? pick(...tight) : usual);

  return `; limits ${limit(4e6, 900, 6000)} ${limit(1e6, 90, 400)} ${limit(1 << 20, 150, 900)} ${
    limit(1 << 22, 700, 3000)} ${limit(256, 2, 3, 4)}
(defstruct pair left size)
(def sway 20)
(def shape (pair :left 1 :size 7))
(def sizes [3 1 2])
(defn scaler [by] (fn [value] (* value by)))
(def scalers [(scaler 2) (scaler 3) abs])
(defvar count 0)
(defvar held shape)
${[0, 1, 2].map(helper).join('\n')}
${[0, 1].map(shot).join('\n')}
(defn main [] (forever ${several(2, volley)} (wait ${9 + below(20)})))
`;
}

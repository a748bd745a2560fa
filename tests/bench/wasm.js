// Usage: node wasm.js PACKAGE SCRIPT. Prints what bench-vm does, for the wasm build.
import { readFileSync } from 'node:fs';
import { pathToFileURL } from 'node:url';

const [WARM_TICKS, TICKS] = [3000, 6000];
const { default: init, Vm } = await import(pathToFileURL(`${process.argv[2]}/bs.js`));
await init();
const vm = new Vm(1);
vm.setBounds(-32, -32, 416, 480);
vm.load(readFileSync(process.argv[3], 'utf8'));
vm.spawn('main', 192, 224);

function run(ticks) {
  const start = process.cpuUsage();
  for (let i = 0; i < ticks; i++) {
    vm.tick();
    vm.bullets();
    vm.clearEvents();
  }
  const { user, system } = process.cpuUsage(start);
  return (user + system) / ticks;
}

run(WARM_TICKS);
console.log(vm.bullets().count, run(TICKS).toFixed(2), 0);

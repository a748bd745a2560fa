// Wine, with a prefix of the test's own.
import { Process } from './processes.js';

/** `run` starts a Windows program, and `close` stops all that run in the prefix. */
export async function startWine(prefix, variables = {}) {
  const env = {
    LC_ALL: 'C.UTF-8',
    WINEDEBUG: '-all',
    WINEDLLOVERRIDES: 'mscoree,mshtml,winemenubuilder.exe=',
    WINEPREFIX: prefix,
    ...variables,
  };
  // Wine's own processes start here, and would keep the pipes of the first program open.
  await new Process('sh',
    ['-ec', 'mkdir -p "$WINEPREFIX"; exec >/dev/null 2>&1; wineserver -p; wineboot'], { env })
    .output();
  return {
    env,
    run: (program, args, options) => new Process('wine', [program, ...args], { env, ...options }),
    close: () => new Process('wineserver', ['-k'], { env }).status,
  };
}

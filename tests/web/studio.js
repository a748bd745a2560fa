// A studio's machine: Volley installed under a path with a space, and a project beside it.
import { readdirSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';

import { BUILD, Process, folder } from '../support/processes.js';

export const OFFLINE_NPM = {
  npm_config_offline: 'true',
  npm_config_update_notifier: 'false',
  npm_config_audit: 'false',
};

/** `shell(script)` runs in `project`, which has volley-web from npm, with Volley on its paths. */
export async function openStudio() {
  const [staged, project] = [folder(), folder({ 'package.json': '{"type": "module"}' })];
  const install = ['install', '-C', BUILD, '--no-rebuild', '--quiet', '--destdir', staged];
  await new Process('meson', install).output();
  const files = readdirSync(staged, { recursive: true });
  const folderOf = (name) => join(staged, dirname(files.find((file) => file.endsWith(`/${name}`))));
  const prefix = dirname(folderOf('volley-wasm'));
  const env = {
    PREFIX: prefix,
    PATH: `${prefix}/bin${delimiter}${process.env.PATH}`,
    LD_LIBRARY_PATH: folderOf('libvolley.so'),
    ...OFFLINE_NPM,
  };
  const shell = (script) => new Process('sh', ['-ec', script], { cwd: project, env });
  await shell('npm install --install-links "$PREFIX/share/volley/web/volley-web"').output();
  return { prefix, project, shell };
}

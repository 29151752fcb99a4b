// npm runs this before it packs, links or installs a clone. The clone may have no dependencies yet, so the script
// imports only Node's own modules.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';

// Standard output is left to npm, which prints the tarball's name there.
const run = (program, ...args) =>
  execFileSync(program, args, { stdio: ['ignore', process.stderr, 'inherit'] });

/**
 * For `npm install --global git+URL`, npm 11 and older prepare a temporary clone with a second npm, which inherits
 * `--global` and so links the clone into the global folder (npm/cli#8440). The first npm would then unpack the package
 * through that link, and delete it with the clone. This puts an empty folder back.
 *
 * The link also replaces whatever has been unpacked so far. That is why package.json bundles one small dependency: npm
 * finishes a package that has a bundle before it begins with the package's other dependencies.
 */
function removeLinkToTemporaryClone() {
  const { npm_config_global_prefix: prefix, npm_package_name: name, _PACOTE_NO_PREPARE_ } = process.env;
  const isSecondNpm = _PACOTE_NO_PREPARE_ !== undefined;
  if (!prefix || isSecondNpm || !process.cwd().includes('/_cacache/tmp/git-clone')) return;
  const installed = path.join(prefix, 'lib/node_modules', name);
  if (!fs.existsSync(installed) || fs.realpathSync(installed) !== process.cwd()) return;
  fs.unlinkSync(installed);
  fs.mkdirSync(installed);
}

if (!fs.existsSync('node_modules/typescript')) {
  // The flags of the npm that runs this script would otherwise apply to this one too.
  const here = ['--global=false', '--location=project', '--dry-run=false', '--include=dev'];
  run('npm', 'ci', ...here, '--ignore-scripts', '--no-audit', '--no-fund');
}
run(process.execPath, 'scripts/build.js');
removeLinkToTemporaryClone();

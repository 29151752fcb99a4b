import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';

const CACHE = path.join(
  process.env.XDG_CACHE_HOME || path.join(os.homedir(), '.cache'),
  'fission-envoy',
  'conda',
);

function findProgram(name: string) {
  const folders = [process.env.K8S_BIN, ...(process.env.PATH ?? '').split(path.delimiter)];
  return folders
    .map((folder) => folder && path.join(folder, name))
    .find((file) => file && fs.existsSync(file));
}

/** The path of a program: from K8S_BIN or PATH, else installed once from conda-forge into the user's cache. */
export function condaTool(packageSpec: string, binaryName: string): string {
  const found = findProgram(binaryName);
  if (found) return found;
  const link = path.join(CACHE, packageSpec.replace(/[^\w.-]+/g, '-'));
  if (!fs.existsSync(link)) install(packageSpec, link);
  const program = path.join(link, 'bin', binaryName);
  if (!fs.existsSync(program)) throw new Error(`conda-forge's ${packageSpec} has no program ${binaryName}`);
  return program;
}

/** A conda prefix cannot be moved, so a link marks it as complete. Test files may race to make that link. */
function install(packageSpec: string, link: string) {
  const micromamba = findProgram('micromamba');
  if (!micromamba) throw new Error(`Put micromamba on PATH, or install ${packageSpec} and put that on PATH.`);
  fs.mkdirSync(CACHE, { recursive: true });
  const folder = fs.mkdtempSync(`${link}-`);
  const prefix = path.join(folder, 'prefix');
  try {
    const options = ['--yes', '--quiet', '--prefix', prefix, '--override-channels', '-c', 'conda-forge'];
    // Its own package cache, since two installs that share one can trip over each other.
    const env = { ...process.env, CONDA_PKGS_DIRS: path.join(folder, 'packages') };
    execFileSync(micromamba, ['create', ...options, packageSpec], { env, stdio: 'pipe' });
    fs.rmSync(env.CONDA_PKGS_DIRS, { recursive: true, force: true });
    fs.symlinkSync(prefix, link);
  } catch (error) {
    fs.rmSync(folder, { recursive: true, force: true });
    if (!fs.existsSync(link)) throw error;
  }
}

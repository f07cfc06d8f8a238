/**
 * Readies a checkout for the npm scripts: packages, compiled code and, with `--native`, TensorFlow's binding. A step
 * that is done is skipped. This runs before any package is installed, and prints to standard error only.
 */
import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import process from 'node:process';
import { fileURLToPath, URL } from 'node:url';

const ROOT = fileURLToPath(new URL('..', import.meta.url));
const MODULES = join(ROOT, 'node_modules');

/** @param {string} message */
function note(message) {
  process.stderr.write(`${message}\n`);
}

/** @param {string} message @returns {never} */
function stop(message) {
  note(`${message} See environment.md.`);
  process.exit(1);
}

/**
 * Whether this Node, run on `args`, succeeds. No shell is involved, so any path is safe.
 * @param {string[]} args @param {import('node:child_process').SpawnSyncOptions} [options]
 */
function node(args, options) {
  return spawnSync(process.execPath, args, { cwd: ROOT, stdio: ['ignore', 2, 2], ...options }).status === 0;
}

/** @param {string} lock @returns {Record<string, {version?: string, optional?: boolean}>} */
function packagesOf(lock) {
  return existsSync(lock) ? JSON.parse(readFileSync(lock, 'utf8')).packages : {};
}

function install() {
  // npm writes this list when an install has ended, so one that was cut off starts again.
  const installed = packagesOf(join(MODULES, '.package-lock.json'));
  const wanted = Object.entries(packagesOf(join(ROOT, 'package-lock.json')));
  if (wanted.every(([path, { version, optional }]) => !path || optional || installed[path]?.version === version))
    return;
  const npm = process.env.npm_execpath ?? stop('Run this through npm: npm run build.');
  note('Installing packages, once…');
  if (!node([npm, 'ci', '--include=dev', '--ignore-scripts', '--no-audit', '--no-fund', '--loglevel=error']))
    stop('The packages could not be installed.');
}

function build() {
  // By its path, since tslab's older compiler may own the name `tsc`.
  if (!node([join(MODULES, 'typescript', 'bin', 'tsc')])) stop('The code does not compile.');
}

/** `ready()` builds on Google's wheel. Where it cannot, the package's own installer, with its older library, gets one try. */
function native() {
  if (process.env.GUIDED_CAPTIONING_BACKEND === 'wasm') return;
  const probe = "require('./dist/src/tensor/backend').ready().catch(() => process.exit(1))";
  if (node(['-e', probe], { env: { ...process.env, GUIDED_CAPTIONING_BACKEND: 'native' } })) return;
  const cwd = join(MODULES, '@tensorflow', 'tfjs-node-gpu');
  const log = join(cwd, 'install.log');
  if (existsSync(log)) return;
  note(`Trying the installer of @tensorflow/tfjs-node-gpu, once. Its output goes to ${log}`);
  const { stdout, stderr } = spawnSync(process.execPath, [join('scripts', 'install.js'), 'gpu', 'download'], { cwd });
  writeFileSync(log, `${stdout}${stderr}`);
}

// As in `engines`, which npm only warns of. The tests' Vite sets this floor.
const [major, minor] = process.versions.node.split('.').map(Number);
if (!(major > 22 || (major === 22 && minor >= 12) || (major === 20 && minor >= 19)))
  stop(`This needs Node 20.19, 22.12 or later, not ${process.version}.`);
if (process.argv.includes('--prepare')) {
  // `npx guided-captioning` runs `prepare` at every call, and must not change dist/ under a running notebook or job.
  if (process.env.npm_command !== 'exec' || !existsSync(join(ROOT, 'dist'))) build();
} else {
  install();
  build();
  if (process.argv.includes('--native')) native();
}

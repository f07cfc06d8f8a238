/** Builds the binding of @tensorflow/tfjs-node-gpu against the C library in Google's TensorFlow wheel. */
import { execFile, spawnSync } from 'node:child_process';
import { existsSync, readdirSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { cachePath, packagePath } from '../../io/paths';
import { makeOnce } from './make-once';
import { cachedWheel, TENSORFLOW, unpack } from './wheels';

export type Device = 'cpu' | 'gpu';

const BINDING = 'tfjs_binding.node';

/** The libraries, the OpenMP that ARM's needs, and the C API's headers. */
export const NEEDED =
  /^tensorflow(\.libs\/.+|\/libtensorflow_\w+\.(so\.2|2\.dylib)|\/include\/(tensorflow\/(c|core\/platform)|(xla\/)?tsl)\/.*\.h)$/;

/** The calls that `additions.cc` wraps. */
const WRAPPED = [
  'TFE_NewContext',
  'TFE_Execute',
  'TF_LoadSessionFromSavedModel',
  'TF_SessionRun',
  'napi_define_properties',
];

/** What each platform adds to the compiler's call. */
export function linkLine(platform: string): string[] {
  const libraries = (ending: string): string[] =>
    ['cc', 'framework'].map((name) => `tensorflow/libtensorflow_${name}${ending}`);
  if (platform === 'darwin')
    // Node itself supplies the napi_ functions, when it loads the binding.
    return ['-bundle', '-undefined', 'dynamic_lookup', ...libraries('.2.dylib'), '-Wl,-rpath,@loader_path/tensorflow'];
  return ['-shared', ...libraries('.so.2'), '-Wl,-rpath,$ORIGIN/tensorflow'];
}

/** Machines of several kinds may share a cache, as on a cluster. */
export function builtBindingPath(device: Device): string {
  const system = `${process.platform}-${process.arch}`;
  const ending = system === 'linux-x64' ? '' : `-${system}`;
  return cachePath('native', `tfjs-4.22.0-tensorflow-${device}-2.18.0-build-6${ending}`, BINDING);
}

function whyNoWheel(device: Device): string {
  const { platform, arch } = process;
  if (device === 'gpu') return 'a GPU needs Linux on x86-64, or WSL';
  if (platform === 'win32') return 'on Windows it needs WSL';
  const hint = platform === 'darwin' ? ' (on Apple silicon, install the arm64 build of Node)' : '';
  return `TensorFlow 2.18 is not made for ${platform} on ${arch}${hint}`;
}

async function compile(packageFolder: string, device: Device, folder: string): Promise<void> {
  const { platform, arch } = process;
  const wheel = TENSORFLOW[`${platform}-${arch}-${device}`];
  if (!wheel) throw new Error(whyNoWheel(device));
  const nodeHeaders = join(dirname(process.execPath), '..', 'include', 'node');
  if (!existsSync(join(nodeHeaders, 'node_api.h'))) throw new Error(`Node's headers are not in ${nodeHeaders}`);
  const [usual, hint] = platform === 'darwin' ? ['clang++', ': run xcode-select --install'] : ['g++', ''];
  const compiler = process.env.CXX || usual;
  if (spawnSync(compiler, ['--version']).status !== 0) throw new Error(`there is no C++ compiler (${compiler})${hint}`);

  const file = await cachedWheel(wheel);
  process.stderr.write('Building the native TensorFlow binding, once…\n');
  await unpack(file, NEEDED, folder);
  const sources = readdirSync(join(packageFolder, 'binding')).filter((name) => name.endsWith('.cc'));
  await promisify(execFile)(
    compiler,
    [
      ...['-std=c++17', '-O2', '-fPIC', '-w', '-DNODE_GYP_MODULE_NAME=tfjs_binding'],
      ...[nodeHeaders, 'tensorflow/include', packageFolder].map((path) => `-I${path}`),
      ...sources.map((name) => join(packageFolder, 'binding', name)),
      ...WRAPPED.map((call) => `-D${call}=wrapped_${call}`),
      ...[packagePath('src', 'tensor', 'native', 'additions.cc'), ...linkLine(platform), '-o', BINDING],
    ],
    { cwd: folder },
  );
  await rm(join(folder, 'tensorflow', 'include'), { recursive: true });
}

/** The binding's path, after building it if need be from the sources in `packageFolder`. Else it throws the reason. */
export async function builtBinding(packageFolder: string, device: Device): Promise<string> {
  const path = builtBindingPath(device);
  await makeOnce(dirname(path), (draft) => compile(packageFolder, device, draft));
  return path;
}

/** Builds the binding of @tensorflow/tfjs-node-gpu against the C library in Google's TensorFlow wheel. */
import { execFile, spawnSync } from 'node:child_process';
import { existsSync, readdirSync } from 'node:fs';
import { rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { cachePath } from '../../io/paths';
import { makeOnce } from './make-once';
import { cachedWheel, TENSORFLOW, unpack } from './wheels';

export type Device = 'cpu' | 'gpu';

const BINDING = 'tfjs_binding.node';

/** The libraries, the OpenMP that ARM's needs, and the C API's headers. */
export const NEEDED =
  /^tensorflow(\.libs\/.+|\/libtensorflow_\w+\.(so\.2|2\.dylib)|\/include\/(tensorflow\/(c|core\/platform)|(xla\/)?tsl)\/.*\.h)$/;

/** By default glibc gives each large freed tensor back to the system, and the next one pays for its pages again. */
const KEEP_FREED_MEMORY = `#include <malloc.h>
static const int tuned = mallopt(M_MMAP_THRESHOLD, 1 << 30) + mallopt(M_TRIM_THRESHOLD, 1 << 30);
`;

/**
 * oneDNN's matrix product points the stack at a buffer on the heap, so a signal handled meanwhile (an interrupt, a
 * resized terminal) overwrites what lies below that buffer. These calls leave signals to Node's other threads, and the
 * threads that TensorFlow starts within them inherit that.
 */
const NO_SIGNALS_IN_KERNELS = `#include <signal.h>
#include "tensorflow/c/eager/c_api.h"
struct NoSignals {
  sigset_t all, before;
  NoSignals() { sigfillset(&all); pthread_sigmask(SIG_BLOCK, &all, &before); }
  ~NoSignals() { pthread_sigmask(SIG_SETMASK, &before, nullptr); }
};
#define WRAP(call, parameters, arguments) \\
  extern "C" decltype(call) __real_##call; \\
  extern "C" auto __wrap_##call parameters { NoSignals quiet; return __real_##call arguments; }
WRAP(TFE_NewContext, (const TFE_ContextOptions* a, TF_Status* b), (a, b))
WRAP(TFE_Execute, (TFE_Op* a, TFE_TensorHandle** b, int* c, TF_Status* d), (a, b, c, d))
WRAP(TF_LoadSessionFromSavedModel,
     (const TF_SessionOptions* a, const TF_Buffer* b, const char* c, const char* const* d, int e, TF_Graph* f,
      TF_Buffer* g, TF_Status* h),
     (a, b, c, d, e, f, g, h))
WRAP(TF_SessionRun,
     (TF_Session* a, const TF_Buffer* b, const TF_Output* c, TF_Tensor* const* d, int e, const TF_Output* f,
      TF_Tensor** g, int h, const TF_Operation* const* i, int j, TF_Buffer* k, TF_Status* l),
     (a, b, c, d, e, f, g, h, i, j, k, l))
`;

/** The first graph makes TensorFlow log a line through Abseil, whose level no variable of the environment sets. */
const NO_LOGGED_INFORMATION = `#include <dlfcn.h>
static const auto setLevel = (void (*)(int))dlsym(RTLD_DEFAULT, "_ZN4absl12lts_2023080214SetMinLogLevelENS0_18LogSeverityAtLeastE");
static const bool isQuiet = setLevel && (setLevel(1), true);
`;

const QUIET_CALLS = ['TFE_NewContext', 'TFE_Execute', 'TF_LoadSessionFromSavedModel', 'TF_SessionRun'];

/** What each platform adds to the compiler's call. Apple's has neither `mallopt` nor `--wrap`, and no oneDNN. */
export function linkLine(platform: string): string[] {
  const libraries = (ending: string): string[] =>
    ['cc', 'framework'].map((name) => `tensorflow/libtensorflow_${name}${ending}`);
  if (platform === 'darwin')
    // Node itself supplies the napi_ functions, when it loads the binding.
    return ['-bundle', '-undefined', 'dynamic_lookup', ...libraries('.2.dylib'), '-Wl,-rpath,@loader_path/tensorflow'];
  const wraps = QUIET_CALLS.map((call) => `-Wl,--wrap=${call}`);
  return ['-shared', 'additions.cc', ...wraps, ...libraries('.so.2'), '-Wl,-rpath,$ORIGIN/tensorflow'];
}

/** Machines of several kinds may share a cache, as on a cluster. */
export function builtBindingPath(device: Device): string {
  const system = `${process.platform}-${process.arch}`;
  const ending = system === 'linux-x64' ? '' : `-${system}`;
  return cachePath('native', `tfjs-4.22.0-tensorflow-${device}-2.18.0-build-4${ending}`, BINDING);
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
  await writeFile(join(folder, 'additions.cc'), KEEP_FREED_MEMORY + NO_SIGNALS_IN_KERNELS + NO_LOGGED_INFORMATION);
  const sources = readdirSync(join(packageFolder, 'binding')).filter((name) => name.endsWith('.cc'));
  await promisify(execFile)(
    compiler,
    [
      ...['-std=c++17', '-O2', '-fPIC', '-w', '-DNODE_GYP_MODULE_NAME=tfjs_binding'],
      ...[nodeHeaders, 'tensorflow/include', packageFolder].map((path) => `-I${path}`),
      ...sources.map((name) => join(packageFolder, 'binding', name)),
      ...[...linkLine(platform), '-o', BINDING],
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

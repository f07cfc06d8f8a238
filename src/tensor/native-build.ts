/**
 * Builds the binding of @tensorflow/tfjs-node-gpu against the C library in Google's TensorFlow wheel, for machines
 * where the package's own installer cannot fetch one. The library needs no Python.
 */
import { execFileSync, spawnSync } from 'node:child_process';
import { createWriteStream, existsSync, mkdirSync, mkdtempSync, readdirSync, renameSync, rmSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { promisify } from 'node:util';
import type { Entry, Options, ZipFile } from 'yauzl';
import { download, fetchBytes } from '../io/download';
import { cachePath } from '../io/paths';

const WHEELS = {
  cpu: {
    project: 'tensorflow-cpu',
    megabytes: 230,
    sha256: '089e71746960ea581dca53401f84b3b99c8537313e337a9e5dbf97036a936f7e',
  },
  gpu: {
    project: 'tensorflow',
    megabytes: 615,
    sha256: '70b8dd70fa3600bfce66ab529eebb804e1f9d7c863d2f71bc8fe9fc7a1ec3976',
  },
};
export type Device = keyof typeof WHEELS;

const wheelFile = (device: Device): string =>
  `${WHEELS[device].project.replace('-', '_')}-2.18.0-cp311-cp311-manylinux_2_17_x86_64.manylinux2014_x86_64.whl`;

const LIBRARIES = ['libtensorflow_cc.so.2', 'libtensorflow_framework.so.2'];
const NEEDED = /^tensorflow\/(libtensorflow_\w+\.so\.2|include\/(tensorflow\/(c|core\/platform)|(xla\/)?tsl)\/.*\.h)$/;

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

const QUIET_CALLS = ['TFE_NewContext', 'TFE_Execute', 'TF_LoadSessionFromSavedModel', 'TF_SessionRun'];

export function builtBindingPath(device: Device): string {
  return cachePath('native', `tfjs-4.22.0-tensorflow-${device}-2.18.0-build-3`, 'tfjs_binding.node');
}

/** The package index that pip would use here. */
function packageIndex(): string {
  if (process.env.PIP_INDEX_URL) return process.env.PIP_INDEX_URL;
  try {
    const settings = execFileSync('python3', ['-m', 'pip', 'config', 'list'], { encoding: 'utf8', stdio: 'pipe' });
    const configured = [...settings.matchAll(/\.index-url='(.+)'/g)].at(-1);
    if (configured) return configured[1];
  } catch {
    // Without pip there is no configured index.
  }
  return 'https://pypi.org/simple';
}

/** The wheel's bytes, from its link on the index's page for the project (PEP 503). */
async function* fetchWheel(device: Device): AsyncGenerator<Uint8Array> {
  const page = `${packageIndex().replace(/\/$/, '')}/${WHEELS[device].project}/`;
  const links = [...(await text(fetchBytes(page))).matchAll(/href="([^"#]+)/g)].map(([, link]) => link);
  const link = links.find((link) => link.endsWith(wheelFile(device)));
  if (!link) throw new Error('the package index does not list it');
  yield* fetchBytes(new URL(link, page).href);
}

async function unpack(wheel: string, folder: string): Promise<void> {
  const { open } = await import('yauzl');
  const zip = await promisify<string, Options, ZipFile>(open)(wheel, { autoClose: false });
  const entries: Entry[] = [];
  await new Promise((resolve, reject) =>
    zip
      .on('entry', (entry: Entry) => entries.push(entry))
      .on('end', resolve)
      .on('error', reject),
  );
  for (const entry of entries.filter(({ fileName }) => NEEDED.test(fileName))) {
    const path = join(folder, entry.fileName.replace('tensorflow/', ''));
    mkdirSync(dirname(path), { recursive: true });
    const content = await new Promise<NodeJS.ReadableStream>((resolve, reject) =>
      zip.openReadStream(entry, (error, stream) => (error ? reject(error) : resolve(stream))),
    );
    await pipeline(content, createWriteStream(path));
  }
  zip.close();
}

/** Throws, with the reason, where the binding cannot be built. `packageFolder` holds its sources. */
export async function buildBinding(packageFolder: string, device: Device): Promise<void> {
  if (process.platform !== 'linux' || process.arch !== 'x64') throw new Error('the wheel route is for Linux on x86-64');
  const nodeHeaders = join(dirname(process.execPath), '..', 'include', 'node');
  if (!existsSync(join(nodeHeaders, 'node_api.h'))) throw new Error(`Node's headers are not in ${nodeHeaders}`);
  const compiler = process.env.CXX || 'g++';
  if (spawnSync(compiler, ['--version']).status !== 0) throw new Error(`there is no C++ compiler (${compiler})`);

  const [file, { megabytes, sha256 }] = [wheelFile(device), WHEELS[device]];
  const wheel = cachePath('native', file);
  const advice = `Set PIP_INDEX_URL to an index that has it, or save it as ${wheel}.`;
  if (!existsSync(wheel))
    await download(wheel, { name: `${file} (${megabytes} MB)`, advice, sha256, content: () => fetchWheel(device) });

  process.stderr.write('Building the native TensorFlow binding, once…\n');
  const folder = mkdtempSync(cachePath('native', 'building-'));
  try {
    await unpack(wheel, folder);
    await writeFile(join(folder, 'additions.cc'), KEEP_FREED_MEMORY + NO_SIGNALS_IN_KERNELS);
    const sources = readdirSync(join(packageFolder, 'binding')).filter((name) => name.endsWith('.cc'));
    execFileSync(
      compiler,
      [
        ...['-std=c++17', '-O2', '-shared', '-fPIC', '-DNODE_GYP_MODULE_NAME=tfjs_binding'],
        ...[nodeHeaders, 'include', packageFolder].map((path) => `-I${path}`),
        ...sources.map((name) => join(packageFolder, 'binding', name)),
        ...['additions.cc', ...QUIET_CALLS.map((call) => `-Wl,--wrap=${call}`)],
        ...[...LIBRARIES, '-Wl,-rpath,$ORIGIN', '-o', 'tfjs_binding.node'],
      ],
      { cwd: folder, stdio: 'pipe' },
    );
    renameSync(folder, dirname(builtBindingPath(device)));
  } catch (error) {
    if (!existsSync(builtBindingPath(device))) throw error; // Else another process has built it meanwhile.
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

/** What TensorFlow needs before it can use an NVIDIA card. */
import { spawnSync } from 'node:child_process';
import { existsSync, realpathSync } from 'node:fs';
import { rm, symlink } from 'node:fs/promises';
import { delimiter, dirname, join } from 'node:path';
import { makeOnce } from './make-once';
import { cachedWheel, CUDA, unpack } from './wheels';

/** On Linux, and in WSL. */
const DRIVER_FILES = ['/proc/driver/nvidia/version', '/usr/lib/wsl/lib/libcuda.so.1'];
const LIBDEVICE = join('nvvm', 'libdevice', 'libdevice.10.bc');

/** Whether a card is there, and neither the user nor a scheduler has hidden it. */
export function seesGpu(): boolean {
  const visible = process.env.CUDA_VISIBLE_DEVICES ?? '0';
  return process.arch === 'x64' && /^(\d|GPU-|MIG-)/.test(visible) && DRIVER_FILES.some(existsSync);
}

/** TensorFlow 2.18 is compiled with CUDA 12.5, for compute capabilities 6.0 (Pascal) to 9.0 (Hopper). */
function faultOf([, name, capability, driver]: string[]): string | undefined {
  if (parseInt(driver) < 525) return `the NVIDIA driver is version ${driver}, and CUDA 12 needs 525 or later`;
  if (Number(capability) < 6 || Number(capability) >= 10)
    return `TensorFlow 2.18 knows cards of compute capability 6 to 9, and the ${name} has ${capability}`;
  return undefined;
}

/**
 * Leaves one card visible, since the binding uploads to the last and computes on the first. It throws if no card can
 * serve. Without `nvidia-smi`, as on a login node, TensorFlow is left to find out.
 */
export function chooseCard(): void {
  const query = ['--query-gpu=uuid,name,compute_cap,driver_version', '--format=csv,noheader'];
  const { status, stdout } = spawnSync('nvidia-smi', query, { encoding: 'utf8' });
  const cards =
    status === 0
      ? stdout
          .trim()
          .split('\n')
          .map((line) => line.trim().split(', '))
      : [];
  const usable = cards.find((card) => !faultOf(card));
  if (cards.length > 0 && !usable) throw new Error(faultOf(cards[0]));
  process.env.CUDA_VISIBLE_DEVICES = process.env.CUDA_VISIBLE_DEVICES?.split(',')[0] ?? usable?.[0] ?? '0';
}

/** Puts NVIDIA's libraries where TensorFlow's own look for them, and gives the folder of its compiler. */
export async function fetchCuda(buildFolder: string, wheels = CUDA): Promise<string> {
  await makeOnce(join(buildFolder, 'nvidia'), async (draft) => {
    const total = wheels.reduce((sum, { megabytes }) => sum + megabytes, 0);
    process.stderr.write(`Fetching CUDA and cuDNN, once (${total} MB). GUIDED_CAPTIONING_DEVICE=cpu does without.\n`);
    const files: string[] = [];
    for (const wheel of wheels) files.push(await cachedWheel(wheel));
    for (const file of files)
      await unpack(file, /^nvidia\/\w+\/(lib\/lib|bin\/\w|nvvm\/libdevice\/\w)/, draft, 'nvidia/');
    await symlink('cuda_nvrtc', join(draft, 'nvrtc')); // cuDNN 9.3 looks for it under this name.
    for (const file of files) await rm(file);
  });
  return join(buildFolder, 'nvidia', 'cuda_nvcc');
}

/** The machine's own CUDA toolkit. A module may name it, or only add to the search paths. */
export function systemToolkit(): string {
  const { CUDA_HOME, CUDA_PATH, CUDA_ROOT, PATH = '', LD_LIBRARY_PATH = '' } = process.env;
  const compilers = PATH.split(delimiter).map((folder) => join(folder, 'ptxas'));
  const roots = [
    ...[CUDA_HOME, CUDA_PATH, CUDA_ROOT],
    ...compilers.filter(existsSync).map((path) => dirname(dirname(realpathSync(path)))),
    ...LD_LIBRARY_PATH.split(delimiter).flatMap((folder) => [join(folder, '..'), join(folder, '..', '..', '..')]),
    ...['/usr/local/cuda', '/usr/lib/cuda'],
  ];
  const found = roots.find((root) => root && existsSync(join(root, LIBDEVICE)));
  if (!found) throw new Error(`no CUDA toolkit with ${LIBDEVICE} was found: set CUDA_HOME to its folder`);
  return found;
}

/** Some kernels are compiled at their first call, with the toolkit's `libdevice` and `ptxas`. */
export function useToolkit(folder: string): void {
  const { env } = process;
  if (!env.XLA_FLAGS?.includes('--xla_gpu_cuda_data_dir'))
    env.XLA_FLAGS = `${env.XLA_FLAGS ?? ''} --xla_gpu_cuda_data_dir="${folder.replace(/["\\]/g, '\\$&')}"`.trim();
  env.PATH = `${join(folder, 'bin')}${delimiter}${env.PATH}`;
  env.TF_FORCE_GPU_ALLOW_GROWTH ??= 'true';
}

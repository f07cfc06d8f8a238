/** Chooses where tensors are computed: native TensorFlow if it can be had, else WebAssembly. */
import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import * as tf from '@tensorflow/tfjs';
import { messageOf, UserError } from '../io/errors';
import { buildBinding, builtBindingPath, type Device } from './native-build';
import { useCheapReshape } from './reshape';

export interface Backend {
  name: 'native' | 'wasm';
  device: Device;
  /** The library's version and where its binding came from, or why the native one is not in use. */
  detail: string;
}

const NATIVE_PACKAGE = '@tensorflow/tfjs-node-gpu';
const load = createRequire(__filename);

/** On Linux, and in WSL. */
const NVIDIA_DRIVER_FILES = ['/proc/driver/nvidia/version', '/usr/lib/wsl/lib/libcuda.so.1'];

function nativeManifest(): string {
  try {
    return load.resolve(`${NATIVE_PACKAGE}/package.json`);
  } catch {
    throw new Error(`${NATIVE_PACKAGE} is not installed ("guided-captioning doctor" says how to add it)`);
  }
}

async function loadNative(asked?: Device): Promise<Backend> {
  const manifest = nativeManifest();
  const library = asked ?? (NVIDIA_DRIVER_FILES.some(existsSync) ? 'gpu' : 'cpu');
  const locator = createRequire(manifest)('@mapbox/node-pre-gyp/lib/pre-binding') as { find(manifest: string): string };
  const { find } = locator;
  const binding = existsSync(find(manifest)) ? find(manifest) : builtBindingPath(library);
  if (!existsSync(binding)) await buildBinding(dirname(manifest), library);

  if (asked === 'cpu') process.env.CUDA_VISIBLE_DEVICES = '-1';
  process.env.TF_CPP_MIN_LOG_LEVEL ??= '2';
  process.env.TF_ENABLE_ONEDNN_OPTS ??= '1';
  // Node 23 removed these two, and the package calls them in every operation.
  Object.assign(load('node:util'), { isNullOrUndefined: (value: unknown) => value == null, isArray: Array.isArray });
  locator.find = () => binding;
  try {
    load(join(dirname(manifest), 'dist'));
  } finally {
    locator.find = find;
  }
  await tf.setBackend('tensorflow');
  useCheapReshape();
  const backend = tf.backend() as unknown as { isUsingGpuDevice: boolean; binding: { TF_Version: string } };
  const detail = `TensorFlow ${backend.binding.TF_Version} through ${binding}`;
  return { name: 'native', device: backend.isUsingGpuDevice ? 'gpu' : 'cpu', detail };
}

async function loadWasm(detail: string): Promise<Backend> {
  load('@tensorflow/tfjs-backend-wasm');
  if (!(await tf.setBackend('wasm'))) throw new UserError(`No backend could be started. Native TensorFlow: ${detail}`);
  return { name: 'wasm', device: 'cpu', detail };
}

function setting<Value extends string>(name: string, choices: Value[]): Value | undefined {
  const value = process.env[name] as Value | undefined;
  if (value && !choices.includes(value))
    throw new UserError(`${name} is "${value}"; it must be "${choices.join('" or "')}".`);
  return value || undefined;
}

async function nativeOrWasm(device?: Device): Promise<Backend> {
  const asked = setting('GUIDED_CAPTIONING_BACKEND', ['native', 'wasm']);
  if (asked === 'wasm') return loadWasm('GUIDED_CAPTIONING_BACKEND asks for it');
  try {
    return await loadNative(device);
  } catch (error) {
    const reason = messageOf(error).split('\nRequire stack')[0];
    if (asked || device === 'gpu')
      throw new UserError(`Native TensorFlow cannot be used: ${reason}. See environment.md.`);
    process.stderr.write(
      `Native TensorFlow cannot be used: ${reason}.\nGoing on with WebAssembly, which is about ten times slower. environment.md says how to get the fast backend.\n`,
    );
    return loadWasm(reason);
  }
}

async function choose(): Promise<Backend> {
  const device = setting<Device>('GUIDED_CAPTIONING_DEVICE', ['cpu', 'gpu']);
  const backend = await nativeOrWasm(device);
  if (device === 'gpu' && backend.device !== 'gpu')
    throw new UserError(
      `A GPU was asked for, but the ${backend.name} backend finds none. It needs an NVIDIA driver, CUDA 12 and cuDNN 9: see environment.md.`,
    );
  return backend;
}

let chosen: Promise<Backend> | undefined;

/** Await this before making any tensor. On first use it builds the native binding, in the cache. */
export function ready(): Promise<Backend> {
  return (chosen ??= choose());
}

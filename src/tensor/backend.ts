/** Chooses where tensors are computed: native TensorFlow if it can be had, else WebAssembly. */
import { createRequire } from 'node:module';
import { dirname } from 'node:path';
import * as tf from '@tensorflow/tfjs';
import { messageOf, UserError } from '../io/errors';
import { builtBinding, type Device } from './native/build';
import { chooseCard, fetchCuda, seesGpu, systemToolkit, useToolkit } from './native/cuda';
import { findPackage, installersBinding, loadPackage } from './native/package';
import { mendKernels } from './mended-kernels';

export interface Backend {
  name: 'native' | 'wasm';
  device: Device;
  /** The library's version and where its binding came from, or why the native one is not in use. */
  detail: string;
}

const load = createRequire(__filename);

async function gpuBinding(folder: string): Promise<string> {
  chooseCard();
  const own = setting('GUIDED_CAPTIONING_CUDA', ['wheels', 'system']) === 'system' ? systemToolkit() : undefined;
  const binding = await builtBinding(folder, 'gpu');
  useToolkit(own ?? (await fetchCuda(dirname(binding))));
  return binding;
}

/** The best binding to be had: ours for the GPU, ours for the CPU, or the older one of the package's installer. */
async function bestBinding(folder: string, asked?: Device): Promise<string> {
  if (asked === 'gpu') return gpuBinding(folder);
  if (!asked && seesGpu())
    try {
      return await gpuBinding(folder);
    } catch (error) {
      process.stderr.write(`The GPU cannot be used: ${reasonOf(error)}.\nGoing on with the CPU.\n`);
    }
  try {
    return await builtBinding(folder, 'cpu');
  } catch (error) {
    const older = installersBinding(folder);
    if (!older) throw error;
    process.stderr.write(`Using the package's own, older TensorFlow, since ${reasonOf(error)}.\n`);
    return older;
  }
}

const reasonOf = (error: unknown): string =>
  messageOf(error)
    .split('\nRequire stack')[0]
    .replace(/\.?\s*$/, '');

async function loadNative(asked?: Device): Promise<Backend> {
  const folder = findPackage();
  if (!folder) throw new Error('it is not installed (run "npx guided-captioning doctor --native", once)');
  const binding = await bestBinding(folder, asked);
  if (asked === 'cpu') process.env.CUDA_VISIBLE_DEVICES = '-1';
  // When a GPU is asked for, TensorFlow's warnings name the library that it misses.
  process.env.TF_CPP_MIN_LOG_LEVEL ??= asked === 'gpu' ? '1' : '2';
  if (process.arch === 'x64') process.env.TF_ENABLE_ONEDNN_OPTS ??= '1';
  loadPackage(folder, binding);
  await tf.setBackend('tensorflow');
  mendKernels();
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
    const reason = reasonOf(error);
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
      `A GPU was asked for, but the ${backend.name} backend finds none. It needs an NVIDIA card and its driver: see environment.md.`,
    );
  return backend;
}

let chosen: Promise<Backend> | undefined;

/** Await this before making any tensor. On first use it builds the native binding, in the cache. */
export function ready(): Promise<Backend> {
  return (chosen ??= choose());
}

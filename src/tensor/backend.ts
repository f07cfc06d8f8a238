/** Chooses where tensors are computed: native TensorFlow if it can be had, else WebAssembly. */
import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import * as tf from '@tensorflow/tfjs';
import { messageOf, UserError } from '../io/errors';
import { buildBinding, builtBindingPath } from './native-build';
import { useCheapReshape } from './reshape';

export interface Backend {
  name: 'native' | 'wasm';
  device: 'cpu' | 'gpu';
  /** The library's version and where its binding came from, or why the native one is not in use. */
  detail: string;
}

const NATIVE_PACKAGE = '@tensorflow/tfjs-node-gpu';
const load = createRequire(__filename);

async function loadNative(): Promise<Backend> {
  const manifest = load.resolve(`${NATIVE_PACKAGE}/package.json`);
  const locator = createRequire(manifest)('@mapbox/node-pre-gyp/lib/pre-binding') as { find(manifest: string): string };
  const { find } = locator;
  const binding = existsSync(find(manifest)) ? find(manifest) : builtBindingPath();
  if (!existsSync(binding)) await buildBinding(dirname(manifest));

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

async function choose(): Promise<Backend> {
  const asked = process.env.GUIDED_CAPTIONING_BACKEND;
  if (asked && asked !== 'native' && asked !== 'wasm')
    throw new UserError(`GUIDED_CAPTIONING_BACKEND is "${asked}"; it must be "native" or "wasm".`);
  if (asked === 'wasm') return loadWasm('GUIDED_CAPTIONING_BACKEND asks for it');
  try {
    return await loadNative();
  } catch (error) {
    const reason = messageOf(error).split('\nRequire stack')[0];
    if (asked) throw new UserError(`Native TensorFlow cannot be used: ${reason}. See environment.md.`);
    process.stderr.write(
      `Native TensorFlow cannot be used: ${reason}\nGoing on with WebAssembly, which is several times slower. See environment.md.\n`,
    );
    return loadWasm(reason);
  }
}

let chosen: Promise<Backend> | undefined;

/** Await this before making any tensor. On first use it builds the native binding, in the cache. */
export function ready(): Promise<Backend> {
  return (chosen ??= choose());
}

import { execFileSync } from 'node:child_process';
import { availableParallelism } from 'node:os';
import type { Command } from 'commander';
import { UserError } from '../../../src/io/errors';
import { findHubFile } from '../../../src/io/hub';
import { cachePath } from '../../../src/io/paths';
import { ready } from '../../../src/tensor/backend';
import { findPackage, installPackage, NATIVE_PACKAGE } from '../../../src/tensor/native/package';
import { fixedStep, relativeErrors, type StepValues } from '../../../src/captioning/step-check';
import { MODEL_FILES } from '../../../src/vision/model-files';
import { columns, printResult } from '../output';

/** Recent GPUs multiply in TensorFloat-32, which keeps three decimal digits. */
const TOLERANCE = { cpu: 1e-4, gpu: 1e-2 };

const FOR_NOTEBOOKS = ['danfojs-node', 'tslab'];
const ROOT_KEYS = {
  overrides: { 'danfojs-node': { '@tensorflow/tfjs-node': 'npm:@tensorflow/tfjs@4.22.0', xlsx: '0.18.5' } },
};

export function define(command: Command): void {
  command
    .description('report the backend and the device in use, the cache, and the models and packages on this machine')
    .option('--native', 'install what native TensorFlow needs, in the cache; fails if it cannot be used')
    .option('--check', "hold one training step's loss and gradients against the plain formulas on the CPU")
    .option('--gpu', 'the same check, on the GPU; fails if there is none')
    .action(run);
}

function isInstalled(name: string): boolean {
  try {
    return Boolean(require.resolve(name));
  } catch {
    return false;
  }
}

function stepOnWasm(): StepValues {
  const script = 'require(process.argv[1]).fixedStep().then((values) => console.log(JSON.stringify(values)))';
  const env = { ...process.env, GUIDED_CAPTIONING_BACKEND: 'wasm', GUIDED_CAPTIONING_DEVICE: 'cpu' };
  const module = require.resolve('../../../src/captioning/step-check');
  return JSON.parse(
    execFileSync(process.execPath, ['-e', script, module], { env, encoding: 'utf8', maxBuffer: 2 ** 26 }),
  ) as StepValues;
}

function adviceFor(missing: string[]): string {
  const packages = missing.filter((name) => name !== NATIVE_PACKAGE);
  const forNotebooks = [
    'For notebooks, add this key to your package.json:',
    JSON.stringify(ROOT_KEYS, null, 2),
    `and then run: npm install ${packages.join(' ')}`,
  ];
  return [
    ...(missing.includes(NATIVE_PACKAGE) ? ['For native TensorFlow, run: npx guided-captioning doctor --native'] : []),
    ...(packages.length > 0 ? forNotebooks : []),
  ].join('\n');
}

async function run({ native, check, gpu, json }: Record<string, boolean | undefined>): Promise<void> {
  if (gpu) process.env.GUIDED_CAPTIONING_DEVICE = 'gpu';
  if (native) process.env.GUIDED_CAPTIONING_BACKEND = 'native';
  if (native || gpu) await installPackage();
  const { name: backend, device, detail } = await ready();
  const step = await fixedStep();
  const errors = check || gpu ? relativeErrors(step, stepOnWasm()) : undefined;
  if (!Number.isFinite(step.loss) || (errors && !(Math.max(errors.loss, errors.gradient) < TOLERANCE[device])))
    throw new UserError(
      `A training step on the ${device} is wrong: ${JSON.stringify(errors ?? step.loss)}. See environment.md.`,
    );

  const system = `${process.platform} ${process.arch}`;
  const facts = {
    backend,
    device,
    detail,
    node: process.version,
    system,
    cores: availableParallelism(),
    cache: cachePath(),
  };
  const models = Object.fromEntries(
    MODEL_FILES.map((each) => [`${each.model}/${each.prefix ?? ''}${each.file}`, findHubFile(each) ?? null]),
  );
  const missing = [...(findPackage() ? [] : [NATIVE_PACKAGE]), ...FOR_NOTEBOOKS.filter((name) => !isInstalled(name))];
  const advice = missing.length > 0 ? adviceFor(missing) : undefined;
  printResult({ ...facts, models, missing, advice, errors }, json, () => {
    const rows = Object.entries({ ...facts, ...models }).map(([name, value]) => [
      name,
      String(value ?? 'downloaded on first use'),
    ]);
    const checked = Object.entries(errors ?? {}).map(([name, error]) => [
      `relative error of the ${name}`,
      error.toExponential(1),
    ]);
    return columns([...rows, ...checked]) + (advice ? `\n\n${advice}` : '');
  });
}

import { execFileSync } from 'node:child_process';
import { availableParallelism } from 'node:os';
import type { Command } from 'commander';
import { UserError } from '../../../src/io/errors';
import { findHubFile } from '../../../src/io/hub';
import { cachePath } from '../../../src/io/paths';
import { loadStudy } from '../../../src/study/load';
import { planStudy } from '../../../src/study/plan';
import { ready } from '../../../src/tensor/backend';
import { findPackage, installPackage, NATIVE_PACKAGE } from '../../../src/tensor/native/package';
import { checkedValues, fixedStep, relativeErrors, type Values } from '../../../src/captioning/step-check';
import { setTracing } from '../../../src/tensor/trace';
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
    .option('--check', 'hold training, decoding and a convolution against the plain formulas on the CPU')
    .option('--full', "as --check, with the pretrained networks too; then time the paper's model and the extraction")
    .option('--gpu', 'as --full, on the GPU; fails if there is none')
    .action(run);
}

function isInstalled(name: string): boolean {
  try {
    return Boolean(require.resolve(name));
  } catch {
    return false;
  }
}

function valuesOnWasm(networks: boolean): Values {
  const script = `require(process.argv[1]).checkedValues(${networks}).then((all) => console.log(JSON.stringify(all)))`;
  const plain = { GUIDED_CAPTIONING_BACKEND: 'wasm', GUIDED_CAPTIONING_DEVICE: 'cpu', GUIDED_CAPTIONING_TRACE: 'off' };
  const args = ['-e', script, require.resolve('../../../src/captioning/step-check')];
  const env = { ...process.env, ...plain };
  return JSON.parse(execFileSync(process.execPath, args, { env, encoding: 'utf8', maxBuffer: 2 ** 26 })) as Values;
}

/** What `study --plan` measures for the paper's T+G. On a GPU a traced step copies its inputs, so either may be faster. */
async function rates(): Promise<Record<string, number>> {
  const study = await loadStudy('paper-pilot', { data: cachePath('no corpora') });
  const timed = async (): Promise<Record<'photos' | 'examples', number>> => {
    const {
      corpora: [{ photos, hours }],
      runs: [run],
    } = await planStudy(study, { tables: ['seeds'] });
    return { photos: photos / hours / 3600, examples: (run.steps * run.examplesPerStep) / run.hours / 3600 };
  };
  const { photos, examples } = await timed();
  setTracing(false);
  return { photos, examples, untracedExamples: (await timed()).examples };
}

const RATE_NAMES: Record<string, string> = {
  photos: 'photos extracted a second',
  examples: "examples a second, training the paper's T+G",
  untracedExamples: 'the same with GUIDED_CAPTIONING_TRACE=off',
};

function adviceFor(missing: string[]): string {
  const packages = missing.filter((name) => name !== NATIVE_PACKAGE);
  const forNotebooks = [
    'For notebooks, add this key to your package.json:',
    JSON.stringify(ROOT_KEYS, null, 2),
    `and then run: npm install --ignore-scripts ${packages.join(' ')}`,
  ];
  return [
    ...(missing.includes(NATIVE_PACKAGE) ? ['For native TensorFlow, run: npx guided-captioning doctor --native'] : []),
    ...(packages.length > 0 ? forNotebooks : []),
  ].join('\n');
}

async function run({
  native,
  gpu,
  full = gpu,
  check = full,
  json,
}: Record<string, boolean | undefined>): Promise<void> {
  if (gpu) process.env.GUIDED_CAPTIONING_DEVICE = 'gpu';
  if (native) process.env.GUIDED_CAPTIONING_BACKEND = 'native';
  if (native || gpu) await installPackage();
  const { name: backend, device, detail } = await ready();
  const values = await (check ? checkedValues(!!full) : fixedStep());
  const errors = check ? relativeErrors(values, valuesOnWasm(!!full)) : undefined;
  if (!Number.isFinite(values.loss[0]) || !Object.values(errors ?? {}).every((error) => error < TOLERANCE[device]))
    throw new UserError(
      `The ${device} computes wrongly: ${JSON.stringify(errors ?? { loss: `${values.loss}` })}. See environment.md.`,
    );
  const perSecond = full ? await rates() : undefined;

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
  printResult({ ...facts, models, missing, advice, errors, perSecond }, json, () => {
    const rows = Object.entries({ ...facts, ...models }).map(([name, value]) => [
      name,
      String(value ?? 'downloaded on first use'),
    ]);
    const checked = Object.entries(errors ?? {}).map(([name, error]) => [
      `relative error: ${name}`,
      error.toExponential(1),
    ]);
    const timed = Object.entries(perSecond ?? {}).map(([name, rate]) => [RATE_NAMES[name], rate.toFixed(1)]);
    return columns([...rows, ...checked, ...timed]) + (advice ? `\n\n${advice}` : '');
  });
}

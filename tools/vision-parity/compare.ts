/**
 * Compares SigLIP and DETR with Python's transformers on the same pixels and texts, and rewrites the reference values
 * that the tests keep: `node dist/tools/vision-parity/compare.js PYTHON [PHOTO…]`. PYTHON needs torch, transformers,
 * timm, sentencepiece, protobuf and pillow.
 */
import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { packagePath } from '../../src/io/paths';
import { decodePhoto, type Pixels } from '../../src/vision/decode';
import { DETR_WEIGHTS, detrSize } from '../../src/vision/detr';
import * as parity from '../../src/vision/parity.fixture';
import { png } from '../../src/vision/pattern.fixture';
import { SIGLIP } from '../../src/vision/siglip';

type Photos = Record<'siglip' | 'detr', Pixels[]>;

async function referenceOutputs(python: string, photos: Photos): Promise<parity.Outputs> {
  const folder = mkdtempSync(join(tmpdir(), 'vision-parity-'));
  try {
    for (const [model, inputs] of Object.entries(photos))
      for (const [index, pixels] of inputs.entries())
        writeFileSync(join(folder, `${model}-${index}.png`), await png(pixels));
    const job = { siglip: SIGLIP, detr: DETR_WEIGHTS, photos: photos.detr.length, texts: parity.TEXTS };
    writeFileSync(join(folder, 'job.json'), JSON.stringify(job));
    execFileSync(python, [packagePath('tools', 'vision-parity', 'reference.py'), folder], { stdio: 'inherit' });
    return JSON.parse(readFileSync(join(folder, 'reference.json'), 'utf8'));
  } finally {
    rmSync(folder, { recursive: true });
  }
}

async function main(python = 'python3', ...paths: string[]): Promise<void> {
  const photos: Photos = { siglip: [parity.PATTERN.siglip], detr: [parity.PATTERN.detr] };
  for (const path of paths) {
    photos.siglip.push(await decodePhoto(readFileSync(path), parity.PATTERN.siglip));
    photos.detr.push(await decodePhoto(readFileSync(path), detrSize));
  }
  const reference = await referenceOutputs(python, photos);
  const ours = {
    ...(await parity.siglipOutputs(photos.siglip)),
    ...(await parity.detrOutputs(photos.detr)),
    ...(await parity.textOutputs(parity.TEXTS)),
  };
  const kept: parity.Outputs = {};
  for (const [name, tolerance] of Object.entries(parity.TOLERANCES)) {
    const differences = ours[name].map((values, input) => parity.largestDifference(values, reference[name][input]));
    console.log(`${name} (limit ${tolerance}): ${differences.map((each) => each.toExponential(1)).join(' ')}`);
    if (!differences.every((difference) => difference <= tolerance)) process.exitCode = 1;
    const generated = name.startsWith('text') ? reference[name] : reference[name].slice(0, 1);
    kept[name] = generated.map((values) => parity.sampleOf(values).map((value) => Number(value.toFixed(5))));
  }
  writeFileSync(packagePath('tools', 'vision-parity', 'expected.json'), `${JSON.stringify(kept)}\n`);
}

void main(...process.argv.slice(2));

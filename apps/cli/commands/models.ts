import { createReadStream, existsSync } from 'node:fs';
import { resolve } from 'node:path';
import type { Command } from 'commander';
import { writeAtomically } from '../../../src/io/atomic';
import { hubFile, placeIn } from '../../../src/io/hub';
import { MODEL_FILES } from '../../../src/vision/model-files';
import { printResult } from '../output';

export function define(command: Command): void {
  command
    .description('fetch every pretrained model into a folder (1.5 GB), for machines without a network')
    .argument('<folder>')
    .action(run);
}

async function run(folder: string, { json }: { json?: boolean }): Promise<void> {
  const files: string[] = [];
  for (const wanted of MODEL_FILES) {
    const path = placeIn(resolve(folder), wanted);
    if (!existsSync(path)) await writeAtomically(path, createReadStream(await hubFile(wanted)));
    files.push(path);
  }
  printResult(
    { files },
    json,
    () => `${files.join('\n')}\n\nCopy the folder, and set GUIDED_CAPTIONING_MODELS to its path.`,
  );
}

/** Runs pycocoevalcap's tokenizer, which needs Java, over any files of captions, and compares ours with it. */
import { spawnSync } from 'node:child_process';
import { parseArgs } from 'node:util';
import { UserError } from '../../src/io/errors';
import { packagePath } from '../../src/io/paths';
import { readCaptionFile } from '../../src/metrics/caption-files';
import { tokenize } from '../../src/text/tokenizer';
import { virtualEnvironment } from '../python';
import { type Check, report } from './report';

const DIFFERENCES_SHOWN = 20;

function referenceTokens(captions: string[], python: string): string[] {
  const { status, stdout, error } = spawnSync(python, [packagePath('tools', 'parity', 'reference_tokens.py')], {
    input: JSON.stringify(captions),
    stdio: ['pipe', 'pipe', 'inherit'],
    maxBuffer: Infinity,
  });
  if (status !== 0) {
    throw new UserError(`pycocoevalcap's tokenizer failed (${error?.message ?? 'see above'}). It needs Java.`);
  }
  return JSON.parse(stdout.toString()) as string[];
}

async function compare(path: string, python: string): Promise<Check> {
  const captions = (await readCaptionFile(path)).map(({ caption }) => caption);
  const expected = referenceTokens(captions, python);
  const differing = captions
    .map((caption, position) => ({ caption, ours: tokenize(caption).join(' '), theirs: expected[position] }))
    .filter(({ ours, theirs }) => ours !== theirs);
  for (const difference of differing.slice(0, DIFFERENCES_SHOWN)) console.error(JSON.stringify(difference));
  return {
    name: `${path}: share that agree (${differing.length} of ${captions.length} differ)`,
    measured: 1 - differing.length / captions.length,
    least: 0.999,
  };
}

report(async () => {
  const { positionals, values } = parseArgs({ allowPositionals: true, options: { python: { type: 'string' } } });
  if (positionals.length === 0)
    throw new UserError('Usage: node dist/tools/parity/tokenizer.js FILE… [--python INTERPRETER]');
  const python = values.python ?? virtualEnvironment('pycocoevalcap', ['pycocoevalcap==1.2']).python;
  const checks: Check[] = [];
  for (const path of positionals) checks.push(await compare(path, python));
  return checks;
});

/** Runs pycocoevalcap's tokenizer, which needs Java, over any files of captions, and compares ours with it. */
import { spawnSync } from 'node:child_process';
import { parseArgs } from 'node:util';
import { UserError } from '../../src/io/errors';
import { packagePath } from '../../src/io/paths';
import { pick, seeded } from '../../src/io/random';
import { readCaptionFile } from '../../src/metrics/caption-files';
import { tokenize } from '../../src/text/tokenizer';
import { virtualEnvironment } from '../python';
import { type Check, report } from './report';

const DIFFERENCES_SHOWN = 20;
const UNITS = Array.from({ length: 0x10000 }, (_, unit) => String.fromCharCode(unit));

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

/** Each character in a word, alone and in a number. */
function everyCharacter(): string[] {
  return UNITS.filter((unit) => !/[\p{Cc}\p{Cs}\p{Co}\p{Cn}\p{Zl}\p{Zp}]/u.test(unit)).flatMap((unit) => [
    `qq${unit}zz w`,
    `w ${unit} w`,
    `w 1${unit}2 w`,
  ]);
}

/** Made-up sentences, each from a run of 128 characters that has combining marks, which is a script or so. */
function everyScript(): string[] {
  const random = seeded('scripts');
  const runs = Array.from({ length: UNITS.length / 128 }, (_, run) => UNITS.slice(128 * run, 128 * (run + 1)));
  return runs.flatMap((run) => {
    const [letters, marks] = [/[\p{L}\p{Nd}]/u, /\p{M}/u].map((kind) => run.filter((unit) => kind.test(unit)));
    if (letters.length === 0 || marks.length === 0) return [];
    const some = (most: number, make: () => string): string =>
      Array.from({ length: 1 + Math.floor(most * random()) }, make).join('');
    const syllable = (): string => pick(letters, random) + (random() < 0.6 ? pick(marks, random) : '');
    const word = (): string => some(4, syllable) + pick([' ', ' ', ' ', ' ', ', ', '. ', '-', '\u200c', '। '], random);
    return Array.from({ length: 500 }, () => `${some(8, word)} w`);
  });
}

function compare(name: string, captions: string[], python: string): Check {
  const expected = referenceTokens(captions, python);
  const differing = captions
    .map((caption, position) => ({ caption, ours: tokenize(caption).join(' '), theirs: expected[position] }))
    .filter(({ ours, theirs }) => ours !== theirs);
  for (const difference of differing.slice(0, DIFFERENCES_SHOWN)) console.error(JSON.stringify(difference));
  return {
    name: `${name}: share that agree (${differing.length} of ${captions.length} differ)`,
    measured: 1 - differing.length / captions.length,
    least: 0.999,
  };
}

report(async () => {
  const { positionals, values } = parseArgs({
    allowPositionals: true,
    options: { python: { type: 'string' }, 'every-script': { type: 'boolean' } },
  });
  if (positionals.length === 0 && !values['every-script'])
    throw new UserError('Usage: node dist/tools/parity/tokenizer.js [FILE…] [--every-script] [--python INTERPRETER]');
  const python = values.python ?? virtualEnvironment('bench', ['pycocoevalcap==1.2']).python;
  const checks: Check[] = [];
  for (const path of positionals) {
    const captions = (await readCaptionFile(path)).map(({ caption }) => caption);
    checks.push(compare(path, captions, python));
  }
  if (values['every-script'])
    checks.push(compare('every character', everyCharacter(), python), compare('every script', everyScript(), python));
  return checks;
});

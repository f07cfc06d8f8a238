import { basename } from 'node:path';
import type { Command } from 'commander';
import { messageOf } from '../../../src/io/errors';
import { ModelProcess } from '../../demo/model-process';
import { demoRoutes } from '../../demo/routes';
import { serve } from '../../loopback';
import { repeated, wholeNumber } from '../arguments';
import { note, printResult } from '../output';

/** Each with its name on the page. */
const DEFAULT_MODELS = new Map([
  ['shipped', 'The paper’s model'],
  ['pretrained', 'The pretrained model'],
]);

/** A folder's own name, unless another model has it too. */
function nameAmong(source: string, all: string[]): string {
  if (DEFAULT_MODELS.has(source)) return DEFAULT_MODELS.get(source) as string;
  return all.filter((other) => basename(other) === basename(source)).length > 1 ? source : basename(source);
}

export function define(command: Command): void {
  const defaults = [...DEFAULT_MODELS.keys()];
  command
    .description('serve a page on this machine: one photo, and its captions for several guides side by side')
    .option('--model <folder>', `a model's name or folder; may be repeated (default: ${defaults.join(', ')})`, repeated)
    .option('--port <number>', '0 takes any free one', wholeNumber(0, 65535), 8710)
    .action(async ({ model = defaults, port, json }: { model?: string[]; port: number; json?: boolean }) => {
      const models = model.map((source) => new ModelProcess(nameAmong(source, model), source));
      const loading = models.map((each) => each.ready());
      // The page opens with the first model that is ready. It shows how far the others are.
      await Promise.any(loading).catch(({ errors }: AggregateError) => Promise.reject(errors[0]));
      const url = await serve(demoRoutes(models), port).catch((error: unknown) => {
        for (const each of models) each.stop();
        throw error;
      });
      for (const each of loading) each.catch((error: unknown) => note(`warning: ${messageOf(error)}`));
      printResult({ url }, json, () => `The demo is at ${url}. Ctrl-C stops it.`);
    });
}

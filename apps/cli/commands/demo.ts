import type { Command } from 'commander';
import { loadCaptioner } from '../../../src/captioning/captioner';
import { demoRoutes } from '../../demo/routes';
import { serve } from '../../loopback';
import { wholeNumber } from '../arguments';
import { printResult } from '../output';

export function define(command: Command): void {
  command
    .description('serve a page on this machine: drop a photo, pick a guide, see the caption and where the model looked')
    .option('--model <folder>', 'a model that train or study made (default: the shipped one)')
    .option('--port <number>', '0 takes any free one', wholeNumber(0, 65535), 8710)
    .action(async ({ model, port, json }: { model?: string; port: number; json?: boolean }) => {
      const url = await serve(demoRoutes(await loadCaptioner(model)), port);
      printResult({ url }, json, () => `The demo is at ${url}. Ctrl-C stops it.`);
    });
}

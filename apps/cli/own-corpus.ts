/** `train` and `evaluate` each run a study of one row, on a corpus that their flags describe. */
import { existsSync } from 'node:fs';
import { parse } from 'node:path';
import type { Command } from 'commander';
import type { ModelSettings } from '../../src/core';
import type { Columns } from '../../src/corpus/types';
import { FOR_PHOTOS, FOR_SCENES } from '../../src/data/dataset';
import { NO_GUIDES } from '../../src/data/prepared';
import { columnsOption } from './arguments';

export interface CorpusFlags {
  guides?: string;
  photos?: string;
  encoding?: string;
  columns?: Columns;
  drawSplits?: boolean;
}

export function defineCorpus(command: Command): Command {
  return command
    .argument('<corpus>', 'a file or folder in any known format, or "scenes"')
    .option(
      '--guides <source>',
      "salient, entity, nouns, any, given, object, detector, labeller or none (default: the corpus's own, else salient)",
    )
    .option('--photos <folder>', 'the photos, if they are not beside the captions')
    .option('--encoding <name>', 'the encoding of text that is not Unicode, such as windows-1252')
    .addOption(columnsOption())
    .option('--draw-splits', 'draw train, dev and test by photo, whatever splits the corpus has');
}

export const isScenes = (path: string): boolean => path === 'scenes' && !existsSync(path);

export const corpusName = (path: string): string => parse(path).name || 'corpus';

export const defined = (settings: object): object =>
  Object.fromEntries(Object.entries(settings).filter(([, value]) => value !== undefined));

/** The keys of a study file that open the corpus for a variant, with the features of `model` if there is one. */
export function corpusKeys(
  path: string,
  flags: CorpusFlags,
  variant: string,
  model?: Pick<ModelSettings, 'images'>,
): object {
  const { photos, encoding, columns, guides = /\bT\b/.test(variant) ? undefined : NO_GUIDES } = flags;
  const scenes = isScenes(path) ? FOR_SCENES : undefined;
  const corpus = scenes
    ? { scenes: 'sentences' }
    : { path, photos, encoding, columns, splits: flags.drawSplits ? 'draw' : 'own' };
  return {
    corpora: { [corpusName(path)]: { ...corpus, guides } },
    features: {
      ...(scenes?.features ?? { ...FOR_PHOTOS.features, R_FRCNN: 'detr-backbone' }),
      ...Object.fromEntries(model?.images.map(({ name, feature }) => [name, feature]) ?? []),
    },
    labellers: scenes?.labellers,
  };
}

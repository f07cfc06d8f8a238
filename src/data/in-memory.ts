/** A list of examples as a corpus. */
import { emptyReport } from '../corpus/report';
import { DEV_AND_TEST, drawSplits, splitCalled } from '../corpus/splits';
import type { Corpus, Example } from '../corpus/types';
import { checkArgument, is, rule } from '../io/arguments';
import { photoFiles } from '../vision/photo-files';

export interface ListedExample {
  /** The path of the photo's file. */
  image: string;
  guide?: string;
  caption: string;
  /** `train`, `dev` or `test`. If no example has one, splits are drawn by photo; else the default is `train`. */
  split?: string;
}

const SPLIT = rule('"train", "dev" or "test"', (value) => typeof value === 'string' && Boolean(splitCalled(value)));
const EXAMPLE = is.objectWith({
  image: is.string,
  guide: is.optional(is.string),
  caption: is.string,
  split: is.optional(SPLIT),
});

export async function corpusInMemory(list: readonly ListedExample[]): Promise<Corpus> {
  checkArgument('dataset', 'examples', list, is.listOf(EXAMPLE));
  let splitOf: ((image: string) => Example['split']) | undefined;
  async function* examples(): AsyncGenerator<Example> {
    for (const { image, guide, caption, split = 'train' } of list)
      yield { image, guide, caption, split: splitOf?.(image) ?? splitCalled(split) };
  }
  if (list.length > 0 && list.every(({ split }) => !split)) splitOf = await drawSplits(examples(), DEV_AND_TEST, 0);
  const report = { ...emptyReport(), read: list.length };
  return { name: 'the examples', format: 'a list', examples, report: () => report, photo: photoFiles([]).photo };
}

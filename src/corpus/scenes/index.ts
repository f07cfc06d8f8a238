import { checkOptions, is } from '../../io/arguments';
import { UserError } from '../../io/errors';
import { pick, type Random, sample, seeded } from '../../io/random';
import type { Corpus, Example, Split } from '../types';
import {
  type Colour,
  COLOURS,
  draw,
  type SceneObject,
  SEEN_COLOURS,
  SEEN_SHAPES,
  type Shape,
  SHAPES,
  SIDE,
} from './drawing';
import { describe, PHRASES, SENTENCES, UNSEEN_SENTENCES } from './wording';

export type ScenesPart = 'sentences' | 'phrases' | 'unseen';

export interface ScenesOptions {
  /** `smoke` is the first few pictures of `full`, the default. */
  size?: 'smoke' | 'full';
  seed?: number;
  /** Use only the first so many of the part's caption patterns: fewer make the corpus more formulaic. */
  patterns?: number;
}

const CAPTIONS_PER_OBJECT = 2;

const PARTS = {
  sentences: { series: 'scene', pictures: { smoke: 60, full: 1500 }, patterns: SENTENCES },
  phrases: { series: 'scene', pictures: { smoke: 60, full: 1500 }, patterns: PHRASES },
  unseen: { series: 'unseen', pictures: { smoke: 12, full: 150 }, patterns: UNSEEN_SENTENCES },
};

/**
 * A synthetic corpus: drawn pictures of two to four coloured shapes. Each caption is about one of them, so the guide
 * alone cannot tell its colour, size and place, and the picture alone cannot tell which shape is meant.
 * `sentences` and `phrases` describe the same pictures, under the same splits. `unseen` is all test.
 */
export function scenes(part: ScenesPart, options: ScenesOptions = {}): Corpus {
  if (!Object.hasOwn(PARTS, part)) {
    throw new UserError(`scenes has no part "${part}". Choose one of ${Object.keys(PARTS).join(', ')}.`);
  }
  checkOptions('scenes', options, { size: is.oneOf(['smoke', 'full']), seed: is.number, patterns: is.number });
  const { series, pictures, patterns: allPatterns } = PARTS[part];
  const { size = 'full', seed = 0, patterns: patternCount = allPatterns.length } = options;
  if (!Number.isInteger(patternCount) || patternCount < 1 || patternCount > allPatterns.length) {
    throw new UserError(
      `scenes ${part}: "patterns" is ${patternCount}. Give a whole number from 1 to ${allPatterns.length}.`,
    );
  }
  const patterns = allPatterns.slice(0, patternCount);
  // The name says all that decides the picture, so stored features never serve another seed's.
  const images = Array.from(
    { length: pictures[size] },
    (_, index) => `${series}-${seed}-${String(index).padStart(4, '0')}.png`,
  );
  const sceneOf = (image: string): SceneObject[] => arrange(seeded('scenes', image), part === 'unseen');
  let read = 0;

  return {
    name: `scenes-${part}`,
    format: 'scenes',
    async *examples(): AsyncIterable<Example> {
      let count = 0;
      for (const [index, image] of images.entries()) {
        const scene = sceneOf(image);
        const random = seeded('scenes', part, image);
        const split = part === 'unseen' ? 'test' : splitOf(index);
        for (const object of scene) {
          for (const pattern of sample(patterns, CAPTIONS_PER_OBJECT, random)) {
            count++;
            yield { image, caption: describe(object, scene, pattern), guide: object.shape, split };
          }
        }
      }
      read = count;
    },
    report: () => ({ read, repaired: [], skipped: [], warnings: [] }),
    async photo(image: string): Promise<Buffer> {
      if (!images.includes(image)) {
        throw new UserError(`scenes ${part} has no picture "${image}". It has ${images[0]} to ${images.at(-1)}.`);
      }
      const { default: sharp } = await import('sharp');
      return sharp(draw(sceneOf(image)), { raw: { width: SIDE, height: SIDE, channels: 3 } })
        .png()
        .toBuffer();
    },
  };
}

function splitOf(index: number): Split {
  return index % 10 === 8 ? 'dev' : index % 10 === 9 ? 'test' : 'train';
}

/** Shapes of different kinds, each in its own cell of a 3 × 3 grid, so that a guide names one and none touch. */
function arrange(random: Random, withUnseen: boolean): SceneObject[] {
  const count = pick([2, 3, 3, 4], random);
  const shapes = sample(withUnseen ? (Object.keys(SHAPES) as Shape[]) : SEEN_SHAPES, count, random);
  const colours = withUnseen ? (Object.keys(COLOURS) as Colour[]) : SEEN_COLOURS;
  const centre = (line: number): number => Math.round(((line + 0.5) * SIDE) / 3 + 6 * (random() - 0.5));
  return sample([0, 1, 2, 3, 4, 5, 6, 7, 8], count, random).map((cell, index) => {
    const [row, column] = [Math.floor(cell / 3), cell % 3];
    const size = pick(['small', 'large'] as const, random);
    return {
      shape: shapes[index],
      colour: pick(colours, random),
      size,
      row,
      column,
      x: centre(column),
      y: centre(row),
    };
  });
}

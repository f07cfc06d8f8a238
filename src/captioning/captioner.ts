/** Photo + guides → captions, with a trained model and the extractors that it was trained on. */
import { readFile } from 'node:fs/promises';
import {
  bestCaptions,
  type Caption,
  type Decoding,
  Examples,
  GENERATE_RULES,
  type GenerateOptions,
  type ImageInput,
  type Model,
} from '../core';
import { checkArgument, checkOptions, is, rule } from '../io/arguments';
import { messageOf, UserError } from '../io/errors';
import { fingerprint } from '../io/fingerprint';
import { checkpointPath, loadModel, modelFolder } from '../stored/checkpoint';
import { regionBoxes } from '../vision/boxes';
import { openPhotoReader } from '../vision/extraction';
import type { Features } from '../vision/extractor';
import { labellerNamed } from '../vision/labels';
import { featureNames, identityOf } from '../vision/registry';
import { openGuideCheck } from './guide-check';
import { inspect, type Inspection } from './inspect';
import { stutters, withArticles, withoutStutter } from './slips';

export interface DescribeOptions extends Decoding {
  signal?: AbortSignal;
}

export interface GuidedCaption {
  guide: string;
  caption: string;
  /** The beam's best captions, this one first. */
  best: Caption[];
}

export interface Suggestion {
  guide: string;
  source: 'detector' | 'labeller';
  confidence: number;
}

/** `photo` is a path or a file's bytes. The last photo's features are kept, so a further guide on it is quick. */
export interface Captioner {
  /** False for a model without the input T, which ignores guides. */
  guided: boolean;
  /** True for a model of `scenes`, which knows drawn shapes and no photos. */
  drawn: boolean;
  /** One caption for each guide. An empty guide means none. A guide in a script that the model never saw is forced. */
  caption(photo: string | Buffer, guides?: readonly string[], options?: DescribeOptions): Promise<GuidedCaption[]>;
  /** One caption, with the encoder's input, the attention of each word, and the beams. */
  inspect(photo: string | Buffer, guide?: string, options?: DescribeOptions): Promise<Inspection>;
  /** Guides to offer: what the detector and the labeller see in the photo. */
  suggest(photo: string | Buffer): Promise<Suggestion[]>;
  /** For each guide, the probability that it is in the photo. An empty guide has none. */
  checkGuides(photo: string | Buffer, guides: readonly string[]): Promise<(number | null)[]>;
  dispose(): void;
}

const SUGGESTIONS_PER_SOURCE = 5;
const PHOTO = rule(
  "one photo's path, or its file's bytes",
  (value) => typeof value === 'string' || ArrayBuffer.isView(value),
);

function checkExtractor(folder: string, { name, feature, extractor }: ImageInput): void {
  const here = featureNames().includes(feature) ? identityOf(feature).extractor : undefined;
  if (here === extractor) return;
  const advice = here
    ? `but here that comes from ${here}. Train the model again.`
    : 'which cannot be computed from a photo here. Add that extractor first, or caption through a study.';
  throw new UserError(
    `${checkpointPath(modelFolder(folder))} takes ${name} from "${feature}" by ${extractor}, ${advice}`,
  );
}

/** A model by its folder or its name; by default the one that ships with the kit. */
export async function loadCaptioner(folder = 'shipped'): Promise<Captioner> {
  const model = await loadModel<Model>(folder);
  const { images, guided, tokenizer } = model;
  images.forEach((input) => checkExtractor(folder, input));
  const featureOf = Object.fromEntries(images.map(({ name, feature }) => [name, feature]));
  const reader = await openPhotoReader(Object.values(featureOf));
  const drawn = Object.values(featureOf).some((feature) => feature.startsWith('scenes-'));
  const guideCheck = openGuideCheck();
  let last: { key: string; features: Features } | undefined;

  async function featuresOf(
    photo: string | Buffer,
    names = Object.values(featureOf),
  ): Promise<{ key: string; features: Features }> {
    checkArgument('The captioner', 'photo', photo, PHOTO);
    try {
      const bytes = typeof photo === 'string' ? await readFile(photo) : photo;
      const key = fingerprint(bytes);
      const features = await reader.features(bytes, names, last?.key === key ? last.features : {});
      return (last = { key, features });
    } catch (error) {
      const { code, syscall } = error as NodeJS.ErrnoException;
      if (typeof photo !== 'string' || !(error instanceof UserError || syscall)) throw error;
      throw new UserError(`${photo}: ${code === 'ENOENT' ? 'no such file' : messageOf(error)}`);
    }
  }
  const exampleOf = ({ key, features }: NonNullable<typeof last>, guide: string): Examples =>
    new Examples(1, () => ({ image: key, guide, caption: '' }), {
      inputs: images,
      read: (_, feature, into) => into.set(features[feature]),
    });
  async function searched<Result extends { caption: string }>(
    guide: string,
    given: DescribeOptions,
    search: (options: GenerateOptions) => Promise<Result>,
  ): Promise<Result> {
    // Left free, the model could write half of a character's bytes.
    const isForeign = guided && tokenizer.encode(guide).some((id) => tokenizer.pieces[id].includes('\uFFFD'));
    const options = isForeign ? { ...given, forceGuide: true } : given;
    const found = await search(options);
    return stutters(found.caption) && !stutters(guide)
      ? search({ adjust: withoutStutter(tokenizer), ...options })
      : found;
  }

  return {
    guided,
    drawn,
    async caption(photo, guides = [''], options = {}) {
      checkArgument('caption', 'guides', guides, is.listOf(is.string));
      checkOptions('caption', options, GENERATE_RULES);
      const seen = await featuresOf(photo);
      const results: GuidedCaption[] = [];
      for (const guide of guides)
        results.push(
          await searched(guide, options, async (decoding) => {
            const [found] = await bestCaptions(model, exampleOf(seen, guide), decoding);
            const best = found.map(({ text, score, finished }) => ({
              text: withArticles(text, guide),
              score,
              finished,
            }));
            return { guide, caption: best[0].text, best };
          }),
        );
      return results;
    },
    async inspect(photo, guide = '', options = {}) {
      checkArgument('inspect', 'guide', guide, is.string);
      checkOptions('inspect', options, GENERATE_RULES);
      const seen = await featuresOf(photo);
      const inspection = await searched(guide, options, (decoding) => inspect(model, exampleOf(seen, guide), decoding));
      for (const place of inspection.sequence.filter(({ input }) => input in featureOf))
        place.box = regionBoxes(featureOf[place.input], seen.features)?.[Number(place.label) - 1];
      const caption = withArticles(inspection.caption, guide);
      const said = caption.split(/ |(?=,)/);
      const words = inspection.words.map((own, at) => (said[at] === 'an' ? { ...own, word: 'an' } : own));
      return { ...inspection, caption, words };
    },
    async suggest(photo) {
      const labellers = (drawn ? ['scenes-detector', 'scenes-labeller'] : ['detr', 'siglip']).map(labellerNamed);
      const { features } = await featuresOf(
        photo,
        labellers.flatMap(({ needs }) => needs),
      );
      const found = (['detector', 'labeller'] as const).flatMap((source, index) =>
        labellers[index]
          .labels(features)
          .slice(0, SUGGESTIONS_PER_SOURCE)
          .map(({ label, confidence }) => ({ guide: label, source, confidence })),
      );
      return found.filter(({ guide }, index) => found.findIndex((other) => other.guide === guide) === index);
    },
    async checkGuides(photo, guides) {
      checkArgument('checkGuides', 'guides', guides, is.listOf(is.string));
      return guideCheck.present((await featuresOf(photo, ['siglip'])).features.siglip, guides);
    },
    dispose() {
      guideCheck.dispose();
      model.dispose();
      reader.dispose();
    },
  };
}

import { seeded } from '../io/random';
import { learnVocabulary } from '../text/vocabulary';
import { newModel } from './checkpoint';

export const SENTENCES = [
  'a dog runs on the grass',
  'a cat sleeps',
  'two dogs play with a red ball',
  'the grass is green',
];
export const GUIDES = ['dog', 'cat', 'red ball', 'grass'];
export const vocabulary = learnVocabulary([...SENTENCES, ...SENTENCES], 300);

const images = [
  { name: 'G', feature: 'g', extractor: 'toy@1', shape: [1, 6] as const },
  { name: 'R_GR', feature: 'r', extractor: 'toy@1', shape: [3, 5] as const },
];

export function toyModel(changes = {}, seed = 1) {
  const size = { layers: 2, width: 16, feedForward: 24, heads: 2, featureLayers: 2 };
  return newModel({ ...size, images, guided: true, copy: false, ...changes }, vocabulary, seed);
}

export const networkOf = ({ settings, parameters }) => ({ settings, weights: parameters.weights });

export const featuresOf = (photo: number) => (input: string, into: Float32Array) => {
  const random = seeded('toy', photo, input);
  into.forEach((_, index) => (into[index] = 2 * random() - 1));
};

export const toyExamples = SENTENCES.map((caption, photo) => ({
  caption,
  guides: [GUIDES[photo]],
  readFeatures: featuresOf(photo),
}));

export function toyBatch(photos = [0, 1, 2, 3]) {
  const stack = ({ name, shape }) =>
    Float32Array.from(
      photos.flatMap((photo) => {
        const values = new Float32Array(shape[0] * shape[1]);
        featuresOf(photo)(name, values);
        return [...values];
      }),
    );
  return {
    guides: photos.map((photo) => vocabulary.encode(GUIDES[photo])),
    captions: photos.map((photo) => vocabulary.encode(SENTENCES[photo])),
    features: Object.fromEntries(images.map((input) => [input.name, stack(input)])),
  };
}

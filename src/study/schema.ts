/** The shape of a study file. docs/studies.md explains each key. */
import { z } from 'zod';
import { SIZES } from '../core';
import { FOR_PHOTOS } from '../data/dataset';
import { REFERENCES } from '../data/test-items';
import { COLUMN_ROLES, SPLITS } from '../corpus/types';
import { notAmong } from '../io/arguments';

function object<Shape extends z.ZodRawShape>(shape: Shape): z.ZodObject<Shape, z.core.$strict> {
  return z.strictObject(shape, {
    error: (issue) =>
      issue.code === 'unrecognized_keys' ? notAmong(issue.keys[0], Object.keys(shape), 'key') : undefined,
  });
}

function choice<const Value extends string>(values: readonly Value[]): z.ZodType<Value> {
  return z.enum(values, { error: ({ input }) => notAmong(input, values, 'choice') });
}

/** One value, or a list of them. */
function several<Value>(value: z.ZodType<Value>): z.ZodType<Value[]> {
  return z.preprocess((input) => (Array.isArray(input) ? input : [input]), z.array(value).min(1));
}

const name = z.string().min(1);
const count = z.int().positive();
const share = z.number().min(0).max(1);

const MODEL = {
  size: choice(Object.keys(SIZES) as (keyof typeof SIZES)[]),
  layers: count,
  width: count,
  feedForward: count,
  heads: count,
  featureLayers: count,
  subtokens: z.int().min(259).max(1_000_000),
  copy: z.boolean(),
  from: name,
  create: name,
};

const DECODING = {
  width: count,
  lengthPenalty: z.number().min(0),
  minLength: z.int().min(0),
  maxLength: count,
  forceGuide: z.boolean(),
  noRepeat: count,
  adjust: name,
};

const TRAINING = {
  optimizer: choice(['adamw', 'sgd']),
  rate: z.number().positive(),
  warmupSteps: z.int().min(0),
  decay: z.number().positive().max(1),
  decaySteps: count,
  weightDecay: z.number().min(0),
  clip: z.number().positive(),
  dropout: z.number().min(0).lt(1),
  regionDropout: z.number().min(0).lt(1),
  batchSize: count,
  accumulate: count,
  epochs: z.number().positive(),
  steps: count,
  evaluations: count,
  patience: count,
  devSample: count,
  madeUpGuides: share,
  unguided: share,
  guideSkew: z.number(),
  precision: choice(['float32', 'bfloat16']),
  freeze: name,
  objective: name,
  map: name,
  seed: z.int(),
};

/** In a row, a setting may be a list: the row is repeated for each value. */
function swept(shape: Record<string, z.ZodType>): z.ZodType<Partial<Record<string, unknown[]>>> {
  return object(Object.fromEntries(Object.entries(shape).map(([key, value]) => [key, several(value)]))).partial();
}

const features = z.record(
  z.string().regex(/^(?!T$)\w+$/),
  z.preprocess(
    (input) => (typeof input === 'string' ? { name: input } : input),
    object({ name, file: name, ids: name })
      .partial()
      .refine(({ name, file }) => !name !== !file, 'give the name of a feature, or {"file": …}'),
  ),
);

const corpus = object({
  path: name,
  photos: name,
  objects: name,
  encoding: name,
  columns: z.partialRecord(z.enum(COLUMN_ROLES), name),
  splits: choice(['own', 'draw']),
  scenes: choice(['sentences', 'phrases', 'unseen']),
  samplePhotos: z.literal(true),
  size: choice(['smoke', 'full']),
  patterns: count,
  mix: z.record(name, z.number().positive()),
  within: object({ corpus: name, caption: choice(['phrase', 'sentence']) }),
  optional: z.boolean(),
  guides: name,
  sample: share,
  heldOutSample: share,
  expected: object({ photos: count, examples: z.int().min(0) }),
  standsFor: choice(['CC', 'VG', 'MX']),
  features,
  training: object(TRAINING).partial(),
})
  .partial()
  .refine(
    ({ path, scenes, samplePhotos, mix }) => [path, scenes, samplePhotos, mix].filter(Boolean).length === 1,
    'give one of "path", "scenes", "samplePhotos" and "mix"',
  );

const test = object({
  corpus: name,
  split: choice(SPLITS),
  guides: name,
  references: choice(REFERENCES),
  sample: count,
  shufflePhotos: z.boolean(),
}).partial();

/** A list of seeds, or how many to take from 1 on. */
const seeds = z
  .union([count.max(1000).transform((length) => Array.from({ length }, (_, at) => at + 1)), z.array(z.int()).min(1)], {
    error: 'give the number of seeds, or a list of them',
  })
  .refine((list) => new Set(list).size === list.length, 'a seed is listed twice');

const row = object({
  name: name.optional(),
  corpus: several(name),
  variant: several(name).default([]),
  untouched: name.optional(),
  seeds: seeds.optional(),
  guides: several(name).optional(),
  test: several(name).optional(),
  sampleLike: name.optional(),
  captions: name.optional(),
  decoding: swept(DECODING).optional(),
  model: swept(MODEL).optional(),
  training: swept(TRAINING).optional(),
});

const table = object({
  rows: z.array(row).min(1),
  metrics: z.array(name).min(1).default(['cider']),
  beside: name.optional(),
  compare: z.array(z.tuple([name, name])).default([]),
  tested: z.array(name).min(1).optional(),
  seeds: seeds.optional(),
  latex: object({
    columns: z.union([z.array(name).min(1), z.record(name, z.string())]),
    spread: choice(['sd', 'interval', 'none']),
    digits: z.int().min(0).max(6),
    lowest: z.array(name),
  })
    .partial()
    .optional(),
  matchSample: count.optional(),
  noise: name.optional(),
  human: z.array(name).optional(),
  gallery: name.optional(),
  breakdown: z.boolean().optional(),
  extra: z.boolean().optional(),
});

export const STUDY_FILE = object({
  version: z.literal(1).default(1),
  extends: name.optional(),
  description: z.string().optional(),
  modules: z.array(name).default([]),
  corpora: z.record(name, corpus),
  features: features.prefault(FOR_PHOTOS.features),
  labellers: object({
    detector: name.default(FOR_PHOTOS.labellers.detector),
    labeller: name.default(FOR_PHOTOS.labellers.labeller),
  }).prefault({}),
  model: object(MODEL).partial().default({}),
  training: object(TRAINING).partial().default({}),
  decoding: object(DECODING).partial().default({}),
  seeds: seeds.optional(),
  tests: z.record(name, test).default({}),
  statistics: object({ corpora: z.array(name), tests: z.array(name).default([]) }).optional(),
  tables: z.record(z.string().regex(/^[\w-]+$/), table),
});

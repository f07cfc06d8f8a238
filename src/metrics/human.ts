/** The paper's human evaluation (section 5.3): its questions and scales, and scores from people's answers. */
import { checkArgument, is, type Rule } from '../io/arguments';
import { ID } from './items';
import { krippendorffAlpha } from './krippendorff';
import { sumRows } from './metric';
import { bootstrapIntervals } from './resampling';

export interface Question {
  name: 'present' | 'informativeness' | 'correctness' | 'fluency';
  text: string;
  choices: [label: string, value: number][];
}

/** The last three are asked only if the first is answered with yes. Their scales are the paper's. */
export const QUESTIONS: Question[] = [
  {
    name: 'present',
    text: 'Is the guide in the photo?',
    choices: [
      ['No', 0],
      ['Yes', 1],
    ],
  },
  {
    name: 'informativeness',
    text: 'Would someone who cannot see the photo learn more about the guide from the caption?',
    choices: [
      ['Nothing useful', 0],
      ['Something useful', 0.5],
      ['The key facts', 1],
    ],
  },
  {
    name: 'correctness',
    text: 'Is what the caption adds correct?',
    choices: [
      ['Incorrect', 0],
      ['Partly correct', 0.5],
      ['Correct', 1],
    ],
  },
  {
    name: 'fluency',
    text: 'Does the caption read fluently?',
    choices: [
      ['Not fluent', 0],
      ['Fluent', 1],
    ],
  },
];

const SCALES = ['informativeness', 'correctness', 'fluency'] as const;
/** `human` is the mean of the three scales. */
export const HUMAN_SCORES = [...SCALES, 'human'];

/** One rater's answers on one caption. */
export type Rating = Partial<Record<Question['name'], number>>;

const ANSWERED = is.objectWith({ present: is.share });
const JUDGED = is.objectWith(Object.fromEntries(SCALES.map((scale) => [scale, is.share])));
const RATING: Rule = (rating, name) =>
  ANSWERED(rating, name) ?? ((rating as Rating).present ? JUDGED(rating, name) : undefined);

const mean = (values: readonly number[]): number => values.reduce((sum, value) => sum + value, 0) / values.length;

/**
 * Each score with its 95% interval over photos (`_low`, `_high`) and the raters' agreement on it (`_alpha`). A caption
 * counts once, by the mean of those raters who saw its guide in the photo; if none did, it is left out.
 */
export function humanScores(
  captions: readonly { image: string; ratings: readonly Rating[] }[],
): Record<string, number> {
  checkArgument(
    'humanScores',
    'captions',
    captions,
    is.listOf(is.objectWith({ image: ID, ratings: is.listOf(RATING) })),
  );
  const rated = captions.filter(({ ratings }) => ratings.length > 0);
  const presence = rated.map(({ ratings }) => ratings.map(({ present }) => present as number));
  const judged = rated
    .map(({ image, ratings }) => ({
      image,
      values: ratings
        .filter(({ present }) => present)
        .map((rating) => SCALES.map((scale) => rating[scale] as number))
        .map((values) => [...values, mean(values)]),
    }))
    .filter(({ values }) => values.length > 0);
  const cells: Record<string, number> = {
    rated: rated.length,
    ratings: presence.flat().length,
    present: mean(presence.map(mean)),
    present_alpha: krippendorffAlpha(presence),
  };
  const rows = judged.map(({ values }) => sumRows(values).map((sum) => sum / values.length));
  const aggregate = (summed: readonly number[], count: number): Record<string, number> =>
    Object.fromEntries(HUMAN_SCORES.map((name, column) => [name, summed[column] / count]));
  const images = judged.map(({ image }) => image);
  const intervals =
    new Set(images).size > 1 ? bootstrapIntervals(rows, images, aggregate, { resamples: 1000, seed: 0 }) : {};
  HUMAN_SCORES.forEach((name, column) => {
    cells[name] = aggregate(sumRows(rows), rows.length)[name];
    [cells[`${name}_low`], cells[`${name}_high`]] = intervals[name] ?? [];
    cells[`${name}_alpha`] = krippendorffAlpha(judged.map(({ values }) => values.map((each) => each[column])));
  });
  return Object.fromEntries(Object.entries(cells).filter(([, value]) => Number.isFinite(value)));
}

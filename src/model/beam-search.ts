/** Beam search over any step function, for a batch of examples at once. */

export interface Beam {
  example: number;
  subtokens: number[];
  logProbability: number;
  /** The index, in the previous call of the step function, of the beam that this one extends. */
  parent: number;
}

/**
 * The log-probability of each next subtoken, as [beam, subtoken]. The beams of an example are side by side, and every
 * example that is still being searched has equally many.
 */
export type Step = (beams: readonly Beam[]) => Float32Array;

export interface Hypothesis {
  subtokens: number[];
  /** The log-probability, divided by length ^ lengthPenalty; the end mark counts in both. */
  score: number;
  /** False if no beam had ended at `maxLength`. */
  finished: boolean;
}

export interface SearchSettings {
  width: number;
  lengthPenalty: number;
  /** In subtokens, without the end mark. */
  minLength: number;
  maxLength: number;
}

export const DEFAULT_SEARCH: SearchSettings = { width: 5, lengthPenalty: 0.7, minLength: 1, maxLength: 48 };

/** What a caption must hold (Anderson et al. 2017): a machine whose states count the progress towards it. */
export interface Constraint {
  stateOf(subtokens: readonly number[]): number;
  isMet(state: number): boolean;
  /** The subtoken that leads to the next state, if only one does. */
  wanted(state: number): number | undefined;
  /** Whether the subtoken would undo what is reached. */
  bars(state: number, subtoken: number): boolean;
}

export interface SearchRules {
  /** By example. Beams compete only with those in the same state, and end only once the constraint is met. */
  constraints?: (Constraint | undefined)[];
  /** Each may rule out some of a beam's next subtokens, by setting their log-probabilities to −∞. */
  filters?: ((next: Float32Array, beam: Beam) => void)[];
  /** Is shown the beams before each step. */
  onStep?(beams: readonly Beam[]): void;
}

interface Extension {
  parent: number;
  subtoken: number;
  logProbability: number;
}

const likeliestFirst = (a: { logProbability: number }, b: typeof a): number => b.logProbability - a.logProbability;

/** The first place from `start` on whose value is above `floor`. Nearly all of the search's own time goes here. */
function firstAbove(values: Float32Array, start: number, floor: number): number {
  let place = start;
  while (place < values.length && !(values[place] > floor)) place++;
  return place;
}

/** The `count` likeliest ways to extend the beams at `rows` by one subtoken, best first. */
function bestExtensions(beams: Beam[], rows: number[], next: Float32Array[], count: number): Extension[] {
  const best: Extension[] = [];
  for (const parent of rows) {
    const [base, row] = [beams[parent].logProbability, next[parent]];
    const floor = (): number => (best.length < count ? -Infinity : best[count - 1].logProbability - base);
    for (
      let subtoken = firstAbove(row, 0, floor());
      subtoken < row.length;
      subtoken = firstAbove(row, subtoken + 1, floor())
    ) {
      const logProbability = base + row[subtoken];
      let place = best.length;
      for (; place > 0 && best[place - 1].logProbability < logProbability; place--) best[place] = best[place - 1];
      best[place] = { parent, subtoken, logProbability };
      if (best.length > count) best.pop();
    }
  }
  return best;
}

/** For each example, up to `width` hypotheses, best first. `end` is the subtoken that ends one. */
export function beamSearch(
  step: Step,
  examples: number,
  end: number,
  { width, lengthPenalty, minLength, maxLength }: SearchSettings,
  { constraints = [], filters = [], onStep }: SearchRules = {},
): Hypothesis[][] {
  const results = Array.from({ length: examples }, (): Hypothesis[] => []);
  let groups = results.map((_, example): Beam[] => [{ example, subtokens: [], logProbability: 0, parent: example }]);

  const filter = (row: Float32Array, beam: Beam): void => {
    if (beam.subtokens.length < minLength) row[end] = -Infinity;
    for (const each of filters) each(row, beam);
  };

  /** The extensions that lead to each state of the constraint, best first. A beam's wanted subtoken is always tried. */
  const extensionsByState = (
    beams: Beam[],
    rows: number[],
    next: Float32Array[],
    constraint: Constraint,
  ): Extension[][] => {
    const byState: Extension[][] = [];
    for (const parent of rows) {
      const [beam, row] = [beams[parent], next[parent]];
      const state = constraint.stateOf(beam.subtokens);
      const wanted = constraint.wanted(state);
      const forced =
        wanted === undefined ? [] : [{ parent, subtoken: wanted, logProbability: beam.logProbability + row[wanted] }];
      for (let id = 0; id < row.length; id++) if (constraint.bars(state, id)) row[id] = -Infinity;
      if (!constraint.isMet(state)) row[end] = -Infinity;
      filter(row, beam);
      for (const extension of [
        ...forced,
        ...bestExtensions(beams, [parent], next, width + 1).filter(({ subtoken }) => subtoken !== wanted),
      ])
        (byState[constraint.stateOf([...beam.subtokens, extension.subtoken])] ??= []).push(extension);
    }
    return Object.values(byState).map((extensions) => extensions.sort(likeliestFirst));
  };

  for (let length = 0; groups.length > 0; length++) {
    // Impossible beams fill the groups to one size.
    const size = Math.max(...groups.map((group) => group.length));
    const beams = groups.flatMap((group) =>
      Array.from({ length: size }, (_, index) => group[index] ?? { ...group[0], logProbability: -Infinity }),
    );
    onStep?.(beams);
    const values = step(beams);
    const subtokenCount = values.length / beams.length;
    const next = beams.map((_, row) => values.subarray(row * subtokenCount, (row + 1) * subtokenCount));
    const scoreOf = (logProbability: number, count = length + 1): number => logProbability / count ** lengthPenalty;

    groups = groups.flatMap((group, index) => {
      const { example } = group[0];
      const [ended, constraint] = [results[example], constraints[example]];
      const rows = group.map((_, row) => index * size + row);
      if (!constraint) for (const row of rows) filter(next[row], beams[row]);
      // At most `width` extensions end, so twice as many leave enough to go on with.
      const rivals = constraint
        ? extensionsByState(beams, rows, next, constraint)
        : [bestExtensions(beams, rows, next, 2 * width)];
      const open = rivals.flatMap((extensions) =>
        extensions
          .flatMap(({ parent, subtoken, logProbability }, rank): Beam[] => {
            const { subtokens } = beams[parent];
            if (subtoken !== end) return [{ example, subtokens: [...subtokens, subtoken], logProbability, parent }];
            if (rank < width) ended.push({ subtokens, score: scoreOf(logProbability), finished: true });
            return [];
          })
          .slice(0, width),
      );
      open.sort(likeliestFirst);
      ended.sort((a, b) => b.score - a.score).splice(width);

      const hopeless =
        open.length === 0 || (ended.length === width && scoreOf(open[0].logProbability) <= ended[width - 1].score);
      if (!hopeless && length < maxLength) return [open];
      const best = group.find(({ subtokens }) => constraint?.isMet(constraint.stateOf(subtokens))) ?? group[0];
      if (ended.length === 0)
        ended.push({ subtokens: best.subtokens, score: scoreOf(best.logProbability, length), finished: false });
      return [];
    });
  }
  return results;
}

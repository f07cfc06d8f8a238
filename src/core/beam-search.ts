/** Beam search over any step function, for a batch of examples at once. */

export interface Beam {
  example: number;
  subtokens: number[];
  logProbability: number;
  /** The index, in the previous call of the step function, of the beam that this one extends. */
  parent: number;
  /** Its state under the example's constraint. */
  state: number;
}

/** Log-probabilities as [beam, subtoken]; or only each beam's highest ones, and `ids` says of which subtokens. */
export interface Next {
  values: Float32Array;
  ids?: Int32Array;
}

/** The beams of an example are side by side, and every example that is still being searched has equally many. */
export type Step = (beams: readonly Beam[]) => Promise<Next>;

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

/** What a caption must hold (Anderson et al. 2017): a machine whose states count, from 0, the progress towards it. */
export interface Constraint {
  after(state: number, subtoken: number): number;
  isMet(state: number): boolean;
  /** The subtoken that leads to the next state, if only one does. */
  wanted(state: number): number | undefined;
  /** Whether the subtoken would spoil the caption. */
  bars(state: number, subtoken: number): boolean;
}

/** Constraints and `adjust` need every subtoken's log-probability. */
export interface SearchRules {
  /** The subtoken that ends a caption, and those that may not be in one. */
  end: number;
  never?: readonly number[];
  /** By example. A beam ends only once its constraint is met. */
  constraints?: (Constraint | undefined)[];
  /** Changes a beam's next log-probabilities in place. It cannot rule out a wanted subtoken. */
  adjust?(next: Float32Array, beam: Beam): void;
}

interface Extension {
  parent: number;
  subtoken: number;
  logProbability: number;
}

/** A constrained search keeps this many more beams, since they are shared among its states. */
const EXTRA_BEAMS = 2;

const likeliestFirst = (a: { logProbability: number }, b: typeof a): number => b.logProbability - a.logProbability;

/** The first place from `start` on whose value is above `floor`. Nearly all of the search's own time goes here. */
function firstAbove(values: Float32Array, start: number, floor: number): number {
  let place = start;
  while (place < values.length && !(values[place] > floor)) place++;
  return place;
}

/** The `count` likeliest of the subtokens that are `allowed`, best first, each with its log-probability. */
function likeliest({ values, ids }: Next, count: number, allowed: (subtoken: number) => boolean): [number, number][] {
  const best: [number, number][] = [];
  const floor = (): number => best[count - 1]?.[1] ?? -Infinity;
  for (let at = firstAbove(values, 0, floor()); at < values.length; at = firstAbove(values, at + 1, floor())) {
    const subtoken = ids?.[at] ?? at;
    if (!allowed(subtoken)) continue;
    let place = Math.min(best.length, count - 1);
    for (; place > 0 && best[place - 1][1] < values[at]; place--) best[place] = best[place - 1];
    best[place] = [subtoken, values[at]];
  }
  return best;
}

/** Each state's best, from the furthest state back; then each one's second best, and so on (Post and Vilar 2018). */
function inTurns(extensions: Extension[], stateOf: (extension: Extension) => number): Extension[] {
  const taken: number[] = [];
  const ranked = extensions.map((extension) => {
    const state = stateOf(extension);
    return { extension, state, turn: (taken[state] = (taken[state] ?? 0) + 1) };
  });
  return ranked.sort((a, b) => a.turn - b.turn || b.state - a.state).map(({ extension }) => extension);
}

/** For each example, up to `width` hypotheses, best first. */
export async function beamSearch(
  step: Step,
  examples: number,
  { width, lengthPenalty, minLength, maxLength }: SearchSettings,
  { end, never = [], constraints = [], adjust }: SearchRules,
): Promise<Hypothesis[][]> {
  const results = Array.from({ length: examples }, (): Hypothesis[] => []);
  const scoreOf = (logProbability: number, length: number): number => logProbability / length ** lengthPenalty;

  /** One of a beam's extensions may end, so `width` + 1 leave enough to go on with. */
  function extensionsOf(beam: Beam, parent: number, next: Next): Extension[] {
    const { example, state, subtokens } = beam;
    const constraint = constraints[example];
    const wanted = constraint?.wanted(state);
    const forced = wanted === undefined ? [] : [[wanted, next.values[wanted]]];
    const mayEnd = subtokens.length >= minLength && (constraint?.isMet(state) ?? true);
    const allowed = (id: number): boolean =>
      id === end ? mayEnd : !never.includes(id) && !constraint?.bars(state, id);
    if (adjust) {
      for (let id = 0; id < next.values.length; id++) if (!allowed(id)) next.values[id] = -Infinity;
      adjust(next.values, beam);
    }
    const others = likeliest(next, width + 1, allowed).filter(([subtoken]) => subtoken !== wanted);
    return [...forced, ...others].map(([subtoken, value]) => ({
      parent,
      subtoken,
      logProbability: beam.logProbability + value,
    }));
  }

  /** The beams that go on, best first. Those that end, among the `width` best extensions, join the results. */
  function advance(example: number, beams: Beam[], extensions: Extension[]): Beam[] {
    const [ended, constraint] = [results[example], constraints[example]];
    const stateOf = ({ parent, subtoken }: Extension): number => constraint?.after(beams[parent].state, subtoken) ?? 0;
    const mayEnd = extensions.filter(({ parent }) => constraint?.isMet(beams[parent].state) ?? true);
    for (const { parent, subtoken, logProbability } of mayEnd.slice(0, width)) {
      const { subtokens } = beams[parent];
      if (subtoken === end)
        ended.push({ subtokens, score: scoreOf(logProbability, subtokens.length + 1), finished: true });
    }
    ended.sort((a, b) => b.score - a.score).splice(width);
    const open = extensions.filter(({ subtoken }) => subtoken !== end);
    const kept = constraint ? inTurns(open, stateOf).slice(0, width + EXTRA_BEAMS) : open.slice(0, width);
    return kept.sort(likeliestFirst).map((extension) => {
      const { parent, subtoken, logProbability } = extension;
      return {
        example,
        subtokens: [...beams[parent].subtokens, subtoken],
        logProbability,
        parent,
        state: stateOf(extension),
      };
    });
  }

  let groups = results.map((_, example): Beam[] => [
    { example, subtokens: [], logProbability: 0, parent: example, state: 0 },
  ]);
  for (let length = 0; groups.length > 0; length++) {
    // Impossible beams fill the groups to one size.
    const size = Math.max(...groups.map((group) => group.length));
    const beams = groups.flatMap((group) =>
      Array.from({ length: size }, (_, index) => group[index] ?? { ...group[0], logProbability: -Infinity }),
    );
    const { values, ids } = await step(beams);
    const count = values.length / beams.length;
    const nextOf = (row: number): Next => ({
      values: values.subarray(row * count, (row + 1) * count),
      ids: ids?.subarray(row * count, (row + 1) * count),
    });
    groups = groups.flatMap((group, index) => {
      const [ended, constraint] = [results[group[0].example], constraints[group[0].example]];
      const extensions = group.flatMap((beam, row) =>
        extensionsOf(beam, index * size + row, nextOf(index * size + row)),
      );
      const open = advance(group[0].example, beams, extensions.sort(likeliestFirst));
      // The early stop: `width` captions have ended, and the best open beam would not be among them if it ended now.
      const isBeaten = (beam: Beam): boolean =>
        ended.length === width && scoreOf(beam.logProbability, length + 1) <= ended[width - 1].score;
      if (open.length > 0 && !isBeaten(open[0]) && length < maxLength) return [open];
      const { subtokens, logProbability } = group.find(({ state }) => constraint?.isMet(state)) ?? group[0];
      if (ended.length === 0) ended.push({ subtokens, score: scoreOf(logProbability, length || 1), finished: false });
      return [];
    });
  }
  return results;
}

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

interface Extension {
  parent: number;
  subtoken: number;
  logProbability: number;
}

/** The `count` likeliest ways to extend the beams at `rows` by one subtoken, best first. */
function bestExtensions(beams: Beam[], rows: number[], next: Float32Array, count: number, barred: number): Extension[] {
  const size = next.length / beams.length;
  const best: Extension[] = [];
  let floor = -Infinity;
  for (const parent of rows) {
    const [base, offset] = [beams[parent].logProbability, parent * size];
    for (let subtoken = 0; subtoken < size; subtoken++) {
      const logProbability = base + next[offset + subtoken];
      if (!(logProbability > floor) || subtoken === barred) continue;
      let place = best.length;
      while (place > 0 && best[place - 1].logProbability < logProbability) place--;
      best.splice(place, 0, { parent, subtoken, logProbability });
      if (best.length > count) best.pop();
      if (best.length === count) floor = best[count - 1].logProbability;
    }
  }
  return best;
}

/** For each example, up to `width` hypotheses, best first. `end` is the subtoken that ends one. */
export function beamSearch(step: Step, examples: number, end: number, settings: SearchSettings): Hypothesis[][] {
  const { width, lengthPenalty, minLength, maxLength } = settings;
  const results = Array.from({ length: examples }, (): Hypothesis[] => []);
  let groups = results.map((_, example): Beam[] => [{ example, subtokens: [], logProbability: 0, parent: example }]);

  for (let length = 0; groups.length > 0; length++) {
    // Impossible beams fill the groups to one size.
    const size = Math.max(...groups.map((group) => group.length));
    const beams = groups.flatMap((group) =>
      Array.from({ length: size }, (_, index) => group[index] ?? { ...group[0], logProbability: -Infinity }),
    );
    const next = step(beams);
    const scoreOf = (logProbability: number, count = length + 1): number => logProbability / count ** lengthPenalty;

    groups = groups.flatMap((group, index) => {
      const { example } = group[0];
      const ended = results[example];
      const rows = group.map((_, row) => index * size + row);
      const open: Beam[] = [];
      // At most `width` extensions end, so twice as many leave enough to go on with.
      bestExtensions(beams, rows, next, 2 * width, length < minLength ? end : -1).forEach(
        ({ parent, subtoken, logProbability }, rank) => {
          const { subtokens } = beams[parent];
          if (subtoken !== end) open.push({ example, subtokens: [...subtokens, subtoken], logProbability, parent });
          else if (rank < width) ended.push({ subtokens, score: scoreOf(logProbability), finished: true });
        },
      );
      ended.sort((a, b) => b.score - a.score).splice(width);

      const hopeless =
        open.length === 0 || (ended.length === width && scoreOf(open[0].logProbability) <= ended[width - 1].score);
      if (!hopeless && length < maxLength) return [open.slice(0, width)];
      if (ended.length === 0)
        ended.push({ subtokens: group[0].subtokens, score: scoreOf(group[0].logProbability, length), finished: false });
      return [];
    });
  }
  return results;
}

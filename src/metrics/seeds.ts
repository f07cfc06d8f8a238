/** Scores and paired tests of systems that were trained several times, each time with another seed. */
import type { Interval } from './resampling';
import { type Comparison, compareStatistics, type ResampleOptions, type Statistics } from './score';
import { summarizeStatistics } from './score';

/** Beyond this, Student's t is all but normal. */
const MOST_FREEDOM = 200;

const sum = (values: number[]): number => values.reduce((a, b) => a + b, 0);
export const mean = (values: number[]): number => sum(values) / values.length;
const variance = (values: number[]): number =>
  sum(values.map((value) => (value - mean(values)) ** 2)) / Math.max(1, values.length - 1);

/** P(|T| > t) for Student's t with whole degrees of freedom (Abramowitz and Stegun, 26.7.3 and 26.7.4). */
export function studentTail(t: number, freedom: number): number {
  const [angle, isOdd] = [Math.atan(t / Math.sqrt(freedom)), freedom % 2 === 1];
  const cosine = Math.cos(angle);
  let [series, term] = [0, isOdd ? cosine : 1];
  for (let power = Number(isOdd); power <= freedom - 2; power += 2) {
    series += term;
    term *= (cosine * cosine * (power + 1)) / (power + 2);
  }
  return 1 - (isOdd ? (2 / Math.PI) * (angle + Math.sin(angle) * series) : Math.sin(angle) * series);
}

/** Where `holds` stops being true, between 1e-12 and 1e12. */
function boundary(holds: (value: number) => boolean): number {
  let [low, high] = [1e-12, 1e12];
  for (let step = 0; step < 30; step++) {
    const middle = Math.sqrt(low * high);
    [low, high] = holds(middle) ? [middle, high] : [low, middle];
  }
  return high;
}

/**
 * By the level p, how far an estimate may be off. Its variance has a part from the seeds of each system (Welch 1947)
 * and a part from the photos, which `interval` gives. Each part is weighed by its own t (Banerjee 1961): one t for
 * their sum would trust three seeds that happen to agree.
 */
function marginOf(systems: number[][], [low, high]: Interval, photos: number): (p: number) => number {
  const seeded = systems.filter(({ length }) => length > 1);
  const ofSeeds = seeded.map((scores) => variance(scores) / scores.length);
  const freedom = sum(ofSeeds) ** 2 / sum(ofSeeds.map((part, at) => part ** 2 / (seeded[at].length - 1))) || 1;
  const t = (p: number, degrees: number): number =>
    boundary((value) => studentTail(value, Math.min(Math.round(degrees), MOST_FREEDOM)) > p);
  return (p) => Math.hypot(t(p, freedom) * Math.sqrt(sum(ofSeeds)), (t(p, photos - 1) * (high - low)) / (2 * 1.96));
}

/** Each example's statistics, as means over the seeds. */
function pooled(runs: Statistics[]): Statistics {
  const rows = Object.entries(runs[0].rows).map(([name, own]) => [
    name,
    own.map((row, at) => row.map((_, column) => mean(runs.map(({ rows }) => rows[name][at][column])))),
  ]);
  return { ...runs[0], rows: Object.fromEntries(rows) };
}

/** By score, each run's value. */
async function bySeed(runs: Statistics[]): Promise<Record<string, number[]>> {
  const all = await Promise.all(runs.map((run) => summarizeStatistics(run, { resamples: 0 })));
  return Object.fromEntries(Object.keys(all[0].scores).map((name) => [name, all.map(({ scores }) => scores[name])]));
}

/** By score: the mean, its 95% interval over seeds and photos, and the standard deviation between seeds. */
export async function summarizeSeeds(
  runs: Statistics[],
): Promise<{ name: string; score: number; interval?: Interval; deviation?: number }[]> {
  const [{ intervals }, photos] = [await summarizeStatistics(pooled(runs)), new Set(runs[0].images).size];
  return Object.entries(await bySeed(runs)).map(([name, scores]) => {
    const [score, interval] = [mean(scores), intervals[name]];
    if (runs.length === 1) return { name, score, interval };
    const margin = interval && marginOf([scores], interval, photos)(0.05);
    const deviation = Math.sqrt(variance(scores));
    return { name, score, interval: interval && [score - margin, score + margin], deviation };
  });
}

/** The paired test over seeds and photos together. A system with one run counts as having no noise of its own. */
export async function compareSeeds(
  first: Statistics[],
  second: Statistics[],
  options?: ResampleOptions,
): Promise<Comparison> {
  const comparison = await compareStatistics(pooled(first), pooled(second), options);
  if (first.length === 1 && second.length === 1) return comparison;
  const [firsts, seconds, photos] = [await bySeed(first), await bySeed(second), new Set(first[0].images).size];
  for (const [name, interval] of Object.entries(comparison.differenceIntervals)) {
    const difference = mean(firsts[name]) - mean(seconds[name]);
    const margin = marginOf([firsts[name], seconds[name]], interval, photos);
    const p = boundary((level) => level < 1 && margin(level) >= Math.abs(difference));
    comparison.differences[name] = difference;
    comparison.differenceIntervals[name] = [difference - margin(0.05), difference + margin(0.05)];
    // However well a few photos agree, they do so by chance this often.
    comparison.pValues[name] = Math.min(1, Math.max(p, 2 ** (1 - photos)));
  }
  return comparison;
}

/** Holm's (1979) correction: the chance that any of these falls below a level by luck is at most that level. */
export function holm(pValues: readonly number[]): number[] {
  const rising = [...pValues].sort((a, b) => a - b);
  const scaled = rising.map((p, rank) => p * (rising.length - rank));
  return pValues.map((p) => Math.min(1, Math.max(...scaled.slice(0, rising.indexOf(p) + 1))));
}

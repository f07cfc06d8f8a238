/**
 * Kendall's τ-c (Stuart 1953), which suits a scale of few steps: concordant less discordant pairs, over the most that
 * the coarser scale allows. NaN when either side is constant.
 */
export function kendallTauC(scores: readonly number[], ratings: readonly number[]): number {
  const steps = [...new Set(ratings)];
  const seen = steps.map(() => 0); // by step: how many lower scores have that rating
  const order = [...scores.keys()].sort((a, b) => scores[a] - scores[b]);
  let surplus = 0;
  for (let start = 0, end = 0; start < order.length; start = end) {
    while (end < order.length && Object.is(scores[order[end]] + 0, scores[order[start]] + 0)) end++;
    const tied = order.slice(start, end).map((position) => ratings[position]);
    for (const rating of tied) steps.forEach((step, index) => (surplus += Math.sign(rating - step) * seen[index]));
    for (const rating of tied) seen[steps.indexOf(rating)]++;
  }
  const coarser = Math.min(steps.length, new Set(scores).size);
  return (2 * surplus * coarser) / (scores.length ** 2 * (coarser - 1));
}

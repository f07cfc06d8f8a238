/** How far some work has come, in words. */

export function progressText(done: number, total: number, secondsLeft = NaN): string {
  const count = `${done.toLocaleString('en-US')} of ${total.toLocaleString('en-US')}`;
  if (done >= total || !Number.isFinite(secondsLeft)) return count;
  const left = secondsLeft < 90 ? `${Math.ceil(secondsLeft)} s` : `${Math.round(secondsLeft / 60)} min`;
  return `${count}, about ${left} left`;
}

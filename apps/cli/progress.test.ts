import { expect, test, vi } from 'vitest';
import { progressReporter } from './progress';

test('a long task reports its time left now and then, and a short one says nothing', () => {
  vi.useFakeTimers();
  const write = vi.spyOn(process.stderr, 'write').mockReturnValue(true);
  const report = progressReporter();
  for (const done of [1, 2]) report(done, 2, 'short');
  for (const done of [1, 2, 3, 4, 1001]) {
    report(done, 1001, 'long');
    vi.advanceTimersByTime(10_000);
  }
  expect(write.mock.calls.flat()).toEqual(['long: 3 of 1001, 2 h 46 min left\n', 'long: 1001 of 1001, in 40 s\n']);
});

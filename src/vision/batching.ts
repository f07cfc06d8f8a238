/**
 * Defers work so that it can be done together. The result queues an input and returns the function that gives its
 * output; calling that runs `run` on the input and on up to `size` − 1 others that are waiting.
 */
export function batched<Input, Output>(
  size: number,
  run: (inputs: Input[]) => Output[],
): (input: Input) => () => Output {
  const waiting = new Set<{ input: Input; output?: Output }>();
  return (input) => {
    const job: { input: Input; output?: Output } = { input };
    waiting.add(job);
    return () => {
      if (waiting.delete(job)) {
        const jobs = [job, ...[...waiting].slice(0, size - 1)];
        run(jobs.map((each) => each.input)).forEach((output, index) => {
          jobs[index].output = output;
          waiting.delete(jobs[index]);
        });
      }
      return job.output as Output;
    };
  };
}

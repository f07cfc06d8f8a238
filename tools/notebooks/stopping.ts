/**
 * What the stop button does. By itself, tslab prints a stack, forgets the cell's variables, and lets the cell run on
 * unseen. Here the cell says "Stopped.", keeps its variables, and ends at its next `await` or report of progress.
 */
import { endIfStopped, interruptSignal, runningCell } from '../../src/figures/notebook';
import { amendConverter, load, ts, withInsertions } from './tslab';

const GO_ON = '__unlessStopped';

function withStoppableAwaits(compiled: string): string {
  return withInsertions(compiled, (node) =>
    ts.isAwaitExpression(node)
      ? [
          [node.getStart(), `${GO_ON}(`],
          [node.end, ')'],
        ]
      : [],
  );
}

/** Code that is cut off between two awaits runs no `finally`, so it may leave a module half loaded, or a `tidy` open. */
function mendWhatWasCutOff(): void {
  for (const [path, module] of Object.entries(require.cache)) if (!module?.loaded) delete require.cache[path];
  const engine = (globalThis as { _tfengine?: ReturnType<typeof import('@tensorflow/tfjs').engine> })._tfengine;
  if (!engine) return;
  Object.assign(engine.state, { kernelDepth: 0, gradientDepth: 0, activeTape: null });
  while (engine.state.scopeStack.length > 0) engine.endScope();
}

export function stopCleanly(): void {
  Object.assign(globalThis, { [GO_ON]: (value: unknown) => (endIfStopped(), value) });
  // The declarations after the latest cell, and those that a stopped cell left, which tslab does not know of.
  let latest: string | undefined;
  let left: string | undefined;
  amendConverter(({ convert, complete, inspect }) => ({
    convert(declarations, code) {
      const converted = convert(left ?? declarations, code);
      latest = converted.declOutput;
      return { ...converted, output: converted.output && withStoppableAwaits(converted.output) };
    },
    complete: (declarations, ...rest) => complete(left ?? declarations, ...rest),
    inspect: (declarations, ...rest) => inspect(left ?? declarations, ...rest),
  }));

  const executors = load('./executor') as typeof import('tslab/dist/executor');
  const { createExecutor } = executors;
  executors.createExecutor = (folder, converters, console) => {
    const error = (cause: Error & { code?: string }, ...rest: unknown[]): void => {
      const cell = runningCell.getStore();
      const isCutOff = cause?.code === 'ERR_SCRIPT_EXECUTION_INTERRUPTED';
      if (isCutOff) mendWhatWasCutOff();
      if (cell && (isCutOff || cell.signal.aborted)) {
        console.error('Stopped.');
        [cell.stopped, left] = [true, latest];
      } else if (cause?.name === 'AbortError') {
        console.error(
          'Stopped, by a signal that was aborted before. Call interruptSignal() in each cell that needs one.',
        );
      } else console.error(cause?.name === 'UserError' ? cause.message : cause, ...rest);
    };
    const executor = createExecutor(folder, converters, { log: console.log, error });
    const execute = async (code: string): Promise<boolean> => {
      const signal = runningCell.exit(interruptSignal);
      const ok = await runningCell.run({ signal, stopped: false }, () => executor.execute(code));
      if (ok) left &&= latest;
      return ok;
    };
    return { ...executor, execute };
  };
}

import { constants } from 'node:os';
import { UserError } from '../src/io/errors';

/** Runs an npm script's work. A user's mistake shows without a stack; a signal lets `exit` listeners end children. */
export function runScript(work: () => Promise<unknown>): void {
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) {
    process.on(signal, () => process.exit(128 + constants.signals[signal]));
  }
  work().catch((error) => {
    console.error(error instanceof UserError ? error.message : error);
    process.exitCode = 1;
  });
}

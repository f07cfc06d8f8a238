import { columns } from '../../apps/cli/output';
import { messageOf } from '../../src/io/errors';

/** A measured figure, and the range that it must fall in. */
export interface Check {
  name: string;
  measured: number;
  least?: number;
  most?: number;
}

function passes({ measured, least = -Infinity, most = Infinity }: Check): boolean {
  return measured >= least && measured <= most;
}

function target({ least, most }: Check): string {
  const bounds = [least === undefined ? [] : `≥ ${shown(least)}`, most === undefined ? [] : `≤ ${shown(most)}`];
  return bounds.flat().join(', ');
}

function shown(value: number): string {
  return value !== 0 && Math.abs(value) < 1e-4 ? value.toExponential(1) : String(Number(value.toPrecision(4)));
}

/** Prints the checks as a table. The process fails if one misses, or if they cannot be made. */
export function report(measure: () => Promise<Check[]>): void {
  measure().then(
    (checks) => {
      const rows = checks.map((check) => [
        check.name,
        shown(check.measured),
        target(check),
        passes(check) ? 'ok' : 'MISS',
      ]);
      console.log(columns([['check', 'measured', 'target', ''], ...rows]));
      if (!checks.every(passes)) process.exitCode = 1;
    },
    (error: unknown) => {
      console.error(`error: ${messageOf(error)}`);
      process.exitCode = 1;
    },
  );
}

/** The check that ends an exercise. */
import { messageOf } from '../io/errors';

export interface Check {
  /** A number, a string, a boolean, a tensor, or nested lists of them. */
  expected: unknown;
  /** Runs the student's code. It may be async. */
  found: () => unknown;
  /** How far a number may be from the expected one. The default is 0.0001. */
  tolerance?: number;
}

/** How a verdict's line starts. The notebook runner looks for these. */
export const RIGHT = 'Right: ';
export const NOT_YET = 'Not yet: ';

/** Prints whether `found()` gives what is expected, and if not, what differs. It never throws. */
export async function check(name: string, exercise: Check): Promise<void> {
  try {
    const { expected, found, tolerance = 1e-4 } = exercise;
    if (expected === undefined) throw new Error('the check has no "expected"');
    const fault = difference(plain(expected), plain(await found()), tolerance, '');
    console.log(fault ? `${NOT_YET}${name}: ${fault}.` : `${RIGHT}${name}.`);
  } catch (error) {
    console.log(`${NOT_YET}${name}: it stopped with "${messageOf(error).split('\n')[0]}".`);
  }
}

/** Tensors and typed arrays become lists. */
function plain(value: unknown): unknown {
  if (Array.isArray(value) || ArrayBuffer.isView(value)) return Array.from(value as unknown[], plain);
  return (value as { arraySync?(): unknown } | undefined)?.arraySync?.() ?? value;
}

function difference(expected: unknown, found: unknown, tolerance: number, place: string): string | undefined {
  if (Array.isArray(expected) && Array.isArray(found) && expected.length === found.length)
    return expected.map((item, at) => difference(item, found[at], tolerance, `${place}[${at}]`)).find(Boolean);
  // A boolean tensor reads back as 0 and 1.
  const [wanted, got] = [expected, found].map((value) => (typeof value === 'boolean' ? Number(value) : value));
  if (wanted === got) return undefined;
  if (typeof wanted === 'number' && typeof got === 'number' && Math.abs(wanted - got) <= tolerance) return undefined;
  return `${place && `at ${place}, `}expected ${shown(expected)}, but found ${shown(found)}`;
}

function shown(value: unknown): string {
  if (value === undefined) return 'nothing';
  if (Array.isArray(value)) return `a list of ${value.length}`;
  if (typeof value === 'number') return String(Number(value.toPrecision(7)));
  return typeof value === 'function' ? 'a function' : JSON.stringify(value);
}

/** What the library's calls check of their arguments, since a JavaScript caller has no compiler to do it. */
import { closest } from 'fastest-levenshtein';
import { UserError } from './errors';

/** Says what is wrong with the value called `name`, if anything is. */
export type Rule = (value: unknown, name: string) => string | undefined;

export function notAmong(value: unknown, choices: readonly string[], what: string): string {
  if (value === undefined) return `a ${what} is needed, one of: ${choices.join(', ')}`;
  const advice =
    choices.length > 0
      ? `Did you mean "${closest(String(value), [...choices])}"? (known: ${choices.join(', ')})`
      : 'There is none.';
  return `there is no ${what} ${JSON.stringify(value)}. ${advice}`;
}

function shown(value: unknown): string {
  if (typeof value === 'string') return JSON.stringify(value.length > 40 ? `${value.slice(0, 40)}…` : value);
  if (typeof value === 'function') return 'a function';
  if (Array.isArray(value)) return 'a list';
  if (value instanceof Promise) return 'a promise (is an await missing?)';
  return typeof value === 'object' && value !== null ? 'an object' : String(value);
}

/** A rule from a test, and from words that complete "must be". */
export function rule(expected: string, holds: (value: unknown) => boolean): Rule {
  return (value, name) => (holds(value) ? undefined : `${name} must be ${expected}, not ${shown(value)}.`);
}

const numeric = (expected: string, holds: (value: number) => boolean): Rule =>
  rule(expected, (value) => typeof value === 'number' && holds(value));
const list = rule('a list', Array.isArray);
const object = rule(
  'an object',
  (value) => typeof value === 'object' && value !== null && !Array.isArray(value) && !(value instanceof Promise),
);

function firstFault<Part>(parts: Iterable<Part>, faultOf: (part: Part) => string | undefined): string | undefined {
  for (const part of parts) {
    const fault = faultOf(part);
    if (fault !== undefined) return fault;
  }
}

export const is = {
  count: numeric('a whole number, 1 or more', (value) => Number.isInteger(value) && value >= 1),
  whole: numeric('a whole number, 0 or more', (value) => Number.isInteger(value) && value >= 0),
  number: numeric('a finite number', Number.isFinite),
  positive: numeric('a number above 0', (value) => Number.isFinite(value) && value > 0),
  share: numeric('a number from 0 to 1', (value) => value >= 0 && value <= 1),
  boolean: rule('true or false', (value) => typeof value === 'boolean'),
  string: rule('a string', (value) => typeof value === 'string'),
  function: rule('a function', (value) => typeof value === 'function'),
  list,
  object,
  oneOf:
    (choices: readonly string[]): Rule =>
    (value, name) =>
      choices.includes(value as string) ? undefined : `for ${name}, ${notAmong(value, choices, 'choice')}`,
  listOf:
    (each: Rule): Rule =>
    (value, name) =>
      list(value, name) ?? firstFault((value as unknown[]).entries(), ([at, item]) => each(item, `${name}[${at}]`)),
  /** An object with these fields. Unlike options, it may have others too. */
  objectWith(fields: Record<string, Rule>): Rule {
    const entries = Object.entries(fields);
    return (value, name) =>
      object(value, name) ??
      firstFault(entries, ([key, field]) => field((value as Record<string, unknown>)[key], `${name}.${key}`));
  },
  optional:
    (given: Rule): Rule =>
    (value, name) =>
      value === undefined ? undefined : given(value, name),
};

/** Refuses an argument of `call` that breaks its rule. */
export function checkArgument(call: string, name: string, value: unknown, expected: Rule): void {
  const fault = expected(value, name);
  if (fault !== undefined) throw new UserError(`${call}: ${fault}`);
}

/** Refuses a key that has no rule, and a value that breaks its rule. What is `undefined` was not given, and passes. */
export function checkOptions<Options extends object>(
  call: string,
  options: Options | undefined,
  rules: Record<keyof Options, Rule>,
): void {
  checkArgument(call, 'the options', options, is.optional(object));
  for (const [key, value] of Object.entries(options ?? {})) {
    if (value === undefined) continue;
    if (!Object.hasOwn(rules, key)) throw new UserError(`${call}: ${notAmong(key, Object.keys(rules), 'option')}`);
    checkArgument(call, key, value, rules[key as keyof Options]);
  }
}

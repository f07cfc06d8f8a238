import { expect, test } from 'vitest';
import { checkOptions, is } from './arguments';
import { UserError } from './errors';

test.each([
  ['count', is.count, [1, 40], [0, 1.5, '3', NaN, null]],
  ['whole', is.whole, [0, 7], [-1, 0.5, Infinity]],
  ['positive', is.positive, [1e-9], [0, -1, Infinity]],
  ['share', is.share, [0, 0.5, 1], [-0.1, 50, NaN, '0.5']],
  ['boolean', is.boolean, [false], ['false', 0]],
  ['string', is.string, [''], [['cup'], 3]],
  ['function', is.function, [() => 1], ['f']],
  ['list', is.list, [[]], ['cup', {}]],
  ['listOf', is.listOf(is.string), [['cup']], ['cup', ['cup', 3], new Array(1)]],
  ['object', is.object, [{}], [null, [], Promise.resolve({})]],
  ['oneOf', is.oneOf(['T', 'G']), ['G'], ['g', 1]],
])('the rule %s', (_, size, right, wrong) => {
  for (const value of [undefined, ...right]) checkOptions('fit', { size: value }, { size });
  for (const value of wrong) expect(() => checkOptions('fit', { size: value }, { size })).toThrow(/^fit: .*size/);
});

test.each([
  [{ stpes: 3 }, 'fit: there is no option "stpes". Did you mean "steps"? (known: steps, rate)'],
  [{ toString: 3 }, 'there is no option "toString"'],
  [{ steps: '3' }, 'fit: steps must be a whole number, 1 or more, not "3".'],
  [300, 'fit: the options must be an object, not 300.'],
])('%j is refused', (options, message) => {
  const check = () => checkOptions('fit', options, { steps: is.count, rate: is.positive });
  expect(check).toThrow(UserError);
  expect(check).toThrow(message);
});

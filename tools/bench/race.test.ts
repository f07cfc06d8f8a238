import { expect, test } from 'vitest';
import { race } from './race';

/** A worker that claims these times for its rounds. */
function claiming(seconds, { facts = {}, items = 10 } = {}) {
  const script = `
    const reply = (message) => require('fs').writeSync(3, JSON.stringify(message) + '\\n');
    const seconds = ${JSON.stringify(seconds)};
    console.log('noise on standard output');
    reply(${JSON.stringify(facts)});
    require('readline').createInterface({ input: process.stdin }).on('line', () =>
      seconds.length ? reply({ items: ${items}, seconds: seconds.shift(), peakBytes: 9e6 - 1e6 * seconds.length }) : process.exit(1));`;
  return [process.execPath, '-e', script];
}

test('the ratio is the median over the rounds after the warm-up', async () => {
  expect(await race('case', { ours: claiming([99, 1, 2, 10]), peer: claiming([1, 4, 4, 5]) }, 4)).toEqual({
    ratio: 2,
    range: [0.5, 4],
    ours: { perSecond: 5, peakMegabytes: 9 },
    peer: { perSecond: 2.5, peakMegabytes: 9 },
  });
});

test.each([
  ['another fact', claiming([1, 1], { facts: { loss: 3.1 } }), /"loss" is 3 for ours, and 3.1/],
  ['no fact', claiming([1, 1]), /"loss" is 3 for ours, and undefined/],
  ['fewer items', claiming([1, 1], { facts: { loss: 3 }, items: 9 }), /"items" is 10 for ours, and 9/],
  ['a crash', claiming([1], { facts: { loss: 3 } }), /case: the peer stopped/],
  ['no interpreter', ['/no/such/python'], /the peer stopped.*ENOENT/],
])('a peer with %s gives no ratio', async (_, peer, message) => {
  await expect(race('case', { ours: claiming([1, 1], { facts: { loss: 3 } }), peer }, 2)).rejects.toThrow(message);
});

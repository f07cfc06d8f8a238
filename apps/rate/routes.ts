import { readFile } from 'node:fs/promises';
import { UserError } from '../../src/io/errors';
import { addAnswers, checkedAnswer, readAnswers } from './answers';
import { photoPath, type Round } from './round';
import { jsonIn, type Routes } from '../loopback';
import { formHtml, ratersHtml } from './form';

/** Each photo has a route of its own, so no request names a file. */
export function ratingRoutes(folder: string, round: Round): Routes {
  return {
    ...Object.fromEntries(
      round.items.map((item) => [`GET /photos/${item.photo}`, () => readFile(photoPath(folder, item))]),
    ),
    'GET /': ({ query }) => {
      const rater = round.raters.find((name) => name === query.get('rater'));
      return rater
        ? formHtml(round, rater, readAnswers(folder, round), true, ({ photo }) => `photos/${photo}`)
        : ratersHtml(round);
    },
    'POST /answer': ({ body }) => {
      const answer = checkedAnswer(round, jsonIn(body));
      if (!round.raters.includes(answer.rater)) throw new UserError(`"${answer.rater}" is no rater of this round`);
      addAnswers(folder, [answer]);
      return { saved: true };
    },
  };
}

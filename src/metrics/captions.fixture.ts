import type { ScoredCaption } from './score';

export const CAPTIONS: ScoredCaption[] = [
  {
    id: 1,
    caption: 'A brown dog runs across the grass.',
    references: ['A brown dog is running across a lawn.', 'The dog runs across the grass with a stick'],
  },
  {
    id: 2,
    caption: 'two children play with a ball, a ball',
    references: ['Two children kick a red ball.', "Kids play with their neighbour's ball on a beach"],
  },
  {
    id: 3,
    caption: 'a 2 1/2 metre boat',
    references: ['A 2 1/2 metre boat lies on the sand', 'a small boat (blue) on a beach'],
  },
];

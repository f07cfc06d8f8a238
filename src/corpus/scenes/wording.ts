import type { SceneObject } from './drawing';

/** The words that a caption may use for one object. */
interface Words {
  shape: string;
  colour: string;
  size: string;
  /** "in the top left corner" */
  place: string;
  /** "on the left" */
  side: string;
  /** The nearest other shape. */
  neighbour: string;
}

type Pattern = (words: Words) => string;

/** Every pattern names its object first, and says something of it that only the picture can tell. */
export const SENTENCES: readonly Pattern[] = [
  ({ size, colour, shape, place }) => `a ${size} ${colour} ${shape} sits ${place}`,
  ({ size, colour, shape, place }) => `there is a ${size} ${colour} ${shape} ${place}`,
  ({ colour, shape, place, neighbour }) => `a ${colour} ${shape} ${place} is near a ${neighbour}`,
  ({ size, colour, shape, place }) => `the ${shape} ${place} is ${size} and ${colour}`,
  ({ size, colour, shape, neighbour }) => `a ${size} ${colour} ${shape} is near a ${neighbour}`,
  ({ colour, shape, place }) => `someone drew a ${colour} ${shape} ${place}`,
  ({ size, colour, shape, place }) => `a ${size} ${shape} is painted ${colour} ${place}`,
  ({ size, colour, shape, place }) => `we can see a ${size} ${colour} ${shape} ${place}`,
];

export const PHRASES: readonly Pattern[] = [
  ({ colour, shape }) => `a ${colour} ${shape}`,
  ({ size, colour, shape }) => `a ${size} ${colour} ${shape}`,
  ({ colour, shape, side }) => `${colour} ${shape} ${side}`,
];

/** Each holds a word that neither the sentences nor the phrases use. */
export const UNSEEN_SENTENCES: readonly Pattern[] = [
  ({ size, colour, shape, place }) => `a ${size} ${colour} ${shape} floats ${place}`,
  ({ colour, shape, place }) => `one ${colour} ${shape} appears ${place}`,
  ({ size, colour, shape, neighbour }) => `a ${size} ${colour} ${shape} rests beside a ${neighbour}`,
];

const PLACES = [
  ['in the top left corner', 'at the top', 'in the top right corner'],
  ['on the left', 'in the middle', 'on the right'],
  ['in the bottom left corner', 'at the bottom', 'in the bottom right corner'],
];

export function describe(object: SceneObject, scene: readonly SceneObject[], pattern: Pattern): string {
  const distance = (other: SceneObject): number => Math.hypot(other.x - object.x, other.y - object.y);
  const [nearest] = scene.filter((other) => other !== object).sort((a, b) => distance(a) - distance(b));
  const { shape, colour, size, row, column } = object;
  const words = { shape, colour, size, place: PLACES[row][column], side: PLACES[1][column], neighbour: nearest.shape };
  return pattern(words).replace(/\ba (?=[aeiou])/g, 'an ');
}

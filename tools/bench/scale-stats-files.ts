/** Generated corpora with the shape of the paper's: their sizes, line lengths and long tails of words. */
import { readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { packagePath } from '../../src/io/paths';
import { pick, type Random, seeded, shuffle } from '../../src/io/random';
import { timesUsedAs, synsets, type WordClass } from '../../src/text/wordnet';

/** Draws WordNet's words of a class by Zipf's law, the commonest first. */
function wordsOf(wordClass: WordClass, random: Random): () => string {
  const table = gunzipSync(readFileSync(packagePath('data', 'wordnet', 'words.tsv.gz'))).toString('latin1');
  const words = shuffle(table.match(/^[a-z]{3,}(?=\t)/gm) ?? [], random)
    .filter((word) => synsets(word, wordClass).length > 0)
    .map((word) => ({ word, uses: timesUsedAs(word, wordClass) }))
    .sort((a, b) => b.uses - a.uses);
  return () => words[Math.floor((words.length + 1) ** random()) - 1].word;
}

const PREPOSITIONS = ['in', 'on', 'at', 'with', 'near', 'for', 'of'];
const REGIONS_PER_PHOTO = 34;

/** Conceptual Captions: ten words a caption, and a URL of its own for each. */
export function* conceptualCaptions(rows: number): Generator<string> {
  const random = seeded('conceptual captions');
  const [noun, adjective, verb] = (['noun', 'adjective', 'verb'] as const).map((each) => wordsOf(each, random));
  const maybe = (chance: number, words: string): string => (random() < chance ? `${words} ` : '');
  const thing = (): string =>
    `${maybe(0.7, pick(['a', 'the'], random))}${maybe(0.4, adjective())}${maybe(0.15, noun())}${noun()}`;
  let text = '';
  for (let row = 1; row <= rows; row++) {
    const action = maybe(0.5, `can ${verb()}`) || maybe(0.2, ',');
    const caption = `${thing()} ${action}${pick(PREPOSITIONS, random)} ${thing()} ${pick(PREPOSITIONS, random)} ${thing()}`;
    text += `${caption} ${maybe(0.4, '.')}`.trimEnd();
    text += `\thttps://media.example.org/photos/${caption.replaceAll(' ', '-')}-picture-id${row}.jpg?s=612x612\n`;
    if (row % 1000 === 0 || row === rows) {
      yield text;
      text = '';
    }
  }
}

/** Visual Genome's `region_graphs.json`: 34 regions a photo, each with its objects, relationships and synsets. */
export function* regionGraphs(regions: number): Generator<string> {
  const random = seeded('visual genome');
  const [noun, adjective] = (['noun', 'adjective'] as const).map((each) => wordsOf(each, random));
  const pixels = (): number => Math.floor(random() * 800);
  for (let first = 0; first < regions; first += REGIONS_PER_PHOTO) {
    const image_id = first / REGIONS_PER_PHOTO + 1;
    const photo = Array.from({ length: Math.min(REGIONS_PER_PHOTO, regions - first) }, (_, index) => {
      const [region_id, predicate] = [first + index, pick(PREPOSITIONS, random)];
      const names = [random() < 0.09 ? `${noun()} ${noun()}` : noun(), ...(random() < 0.5 ? [noun()] : [])];
      const phrase = `the ${adjective()} ${names.join(` ${predicate} a `)}`;
      const objects = names.map((name, at) => {
        const box = { x: pixels(), y: pixels(), w: pixels(), h: pixels() };
        return { name, ...box, object_id: 2 * region_id + at, synsets: [`${name}.n.01`] };
      });
      const relationships = objects.slice(1).map(({ object_id }) => ({
        predicate,
        subject_id: 2 * region_id,
        object_id,
        relationship_id: region_id,
        synsets: [],
      }));
      const mentions = names.map((name) => ({
        entity_name: name,
        entity_idx_start: phrase.indexOf(name),
        synset_name: `${name}.n.01`,
      }));
      const box = { x: pixels(), y: pixels(), width: pixels(), height: pixels() };
      return { region_id, image_id, phrase, ...box, objects, relationships, synsets: mentions };
    });
    yield `${first === 0 ? '[' : ','}${JSON.stringify({ regions: photo, image_id })}`;
  }
  yield ']';
}

/** Makes the shipped model and its results, and measures what its tables do not: `node dist/tools/shipped-model.js DATA`. */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { studyReporter } from '../apps/cli/study-output';
import { loadCaptioner } from '../src/captioning/captioner';
import { writeAtomically } from '../src/io/atomic';
import { UserError } from '../src/io/errors';
import { packagePath } from '../src/io/paths';
import { sample, seeded } from '../src/io/random';
import { checkpointPath, modelFolder } from '../src/stored/checkpoint';
import { savedCaptions } from '../apps/rate/systems';
import { openStudyCorpus } from '../src/study/corpora';
import { loadStudy } from '../src/study/load';
import { runStudy } from '../src/study/run-study';
import { type Cells, writeTable } from '../src/study/table-files';
import type { Study } from '../src/study/types';
import { holdsGuide } from '../src/text/holding';
import { tokenize } from '../src/text/tokenizer';
import { readEmbeddedLabels, SHIPPED_LABELS } from '../src/vision/label-list';
import { runScript } from './script';

const [NOUNS, PHOTOS_EACH] = [100, 5];
const OUT = packagePath('results', 'shipped');

/** Nouns of the labeller's list that are in no caption of the training corpora, not even inside a longer word. */
async function unseenNouns(study: Study): Promise<string[]> {
  const words = new Set<string>();
  for (const name of ['flickr8k', 'coco'])
    for await (const { caption } of (await openStudyCorpus(study, name)).examples())
      for (const word of tokenize(caption)) words.add(word);
  const text = [...words].join(' ');
  const nouns = readEmbeddedLabels(SHIPPED_LABELS).filter(
    ({ label, kind }) => kind !== 'action' && !label.includes(' ') && !text.includes(label),
  );
  return sample(nouns, NOUNS, seeded('unseen nouns')).map(({ label }) => label);
}

/** Each noun as the guide on a few of the test photos, where it need not be. */
async function captionsOfUnseen(
  study: Study,
  images: string[],
): Promise<{ image: string; guide: string; caption: string }[]> {
  const [captioner, corpus, nouns] = [
    await loadCaptioner(),
    await openStudyCorpus(study, 'coco-val'),
    await unseenNouns(study),
  ];
  const photos = sample(images, 4 * PHOTOS_EACH, seeded('photos'));
  const captions = [];
  for (const [index, image] of photos.entries()) {
    const guides = nouns.filter((_, place) => place % 4 === index % 4);
    for (const { guide, caption } of await captioner.caption(await corpus.photo(image), guides))
      captions.push({ image, guide, caption });
  }
  return captions;
}

function checks(test: string, captions: { guide: string; caption: string }[]): Cells {
  const share = (has: (words: string[], guide: string) => boolean): number =>
    captions.filter(({ caption, guide }) => has(tokenize(caption), guide)).length / captions.length;
  return {
    test,
    captions: captions.length,
    guides: new Set(captions.map(({ guide }) => guide)).size,
    Guide_verbatim: share((words, guide) => holdsGuide(words.join(' '), guide)),
    word_twice_in_a_row: share((words) => words.some((word, at) => word === words[at + 1])),
  };
}

runScript(async () => {
  if (process.argv.length !== 3) throw new UserError('Usage: node dist/tools/shipped-model.js DATA');
  const study = await loadStudy('shipped', { data: process.argv[2] });
  const { runs } = await runStudy(study, { ...studyReporter(), out: OUT });
  await writeAtomically(checkpointPath(modelFolder('shipped')), readFileSync(checkpointPath(runs[0].folder)));
  const ofNouns = await savedCaptions(OUT, 'guided', `${runs[0].name}, forceGuide false`, 'nouns');
  const ofUnseen = await captionsOfUnseen(
    study,
    ofNouns.map(({ image }) => image),
  );
  await writeTable(OUT, join('captions', 'unseen-nouns'), ofUnseen);
  const rows = [checks('nouns', ofNouns), checks('unseen nouns', ofUnseen)];
  await writeTable(OUT, 'checks', rows);
  console.log(rows);
});

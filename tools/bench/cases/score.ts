/** The `score` command against a pycocoevalcap script, each from start to exit, on the same two COCO files. */
import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { packagePath } from '../../../src/io/paths';
import { captionedPhotos } from '../captions';
import { type Case, type Context, wholeProcess } from '../case';

const IMAGES = 2000;
const PEER = packagePath('tools', 'bench', 'peers', 'score.py');

/** Each photo's first caption is the candidate, and the others are its references. */
async function writeCaptions(context: Context, count: number): Promise<string[]> {
  const photos = await captionedPhotos(context, count);
  const candidates = photos.map(({ captions }, id) => ({ image_id: id, caption: captions[0] }));
  const annotations = photos
    .flatMap(({ captions }, id) =>
      captions.slice(captions.length > 1 ? 1 : 0).map((caption) => ({ image_id: id, caption })),
    )
    .map((annotation, id) => ({ id, ...annotation }));
  const images = photos.map(({ image }, id) => ({ id, file_name: image }));
  return Object.entries({ references: { images, annotations }, candidates }).flatMap(([name, content]) => {
    const path = join(context.folder, `${name}.json`);
    writeFileSync(path, JSON.stringify(content));
    return [`--${name}`, path];
  });
}

/** Our side also draws its intervals and prints every example's scores, which the peer does not. */
function scoring(metrics: string, target: number, ourFlags: (context: Context) => string[] = () => []): Case {
  return {
    unit: 'images',
    peer: 'pycocoevalcap',
    target,
    requirements: ['pycocoevalcap==1.2'],
    async prepare(context) {
      const count = context.quick ? 20 : IMAGES;
      const flags = [...(await writeCaptions(context, count)), '--metrics', metrics];
      const ours = [process.execPath, packagePath('dist', 'apps', 'cli', 'main.js'), 'score', '--json'];
      return {
        ours: wholeProcess(context, [...ours, ...flags, ...ourFlags(context)], count),
        peer: wholeProcess(context, [context.python, PEER, ...flags], count),
      };
    },
  };
}

/** The peer cannot leave its paraphrase stage out, so we read the table in its package. */
function paraphraseFlags({ python }: Context): string[] {
  const script = 'import pycocoevalcap; print(pycocoevalcap.__path__[0])';
  const folder = execFileSync(python, ['-c', script], { encoding: 'utf8' }).trim();
  return ['--meteor-paraphrases', join(folder, 'meteor', 'data', 'paraphrase-en.gz')];
}

export const score = scoring('bleu,rouge,cider', 6);

export const meteor = scoring('meteor', 3, paraphraseFlags);

import { join } from 'node:path';
import type { Examples, Progress } from '../core';
import { PreparedCorpus } from '../data/prepared';
import type { DataReporter } from '../data/reporter';
import { testSplit } from '../data/test-items';
import { is } from '../io/arguments';
import { readChecked, writeChecked } from '../io/checked-json';
import { fingerprint } from '../io/fingerprint';
import { seeded } from '../io/random';
import { featuresOf, openStudyCorpus, requireCorpora } from './corpora';
import type { Needs } from './needs';
import type { Study } from './types';

/** How a caller follows a study, and stops it. */
export interface Reporter extends DataReporter {
  /** Each point of each run's learning curve, also of runs that were finished earlier. */
  onProgress?(run: string, progress: Progress): void;
  /** How many of a test's captions a model has written. `what` names both. */
  onCaptioning?(what: string, done: number, total: number): void;
}

export const REPORTER = {
  ...{ onProgress: is.function, onCaptioning: is.function, onExtraction: is.function },
  ...{ onNote: is.function, signal: is.object },
};

export interface WorkOptions extends Reporter {
  /** The folder that gets the tables, runs, captions, curves and manifest. Without it, nothing is written there. */
  out?: string;
  /** Results folders whose runs are used in place of training them. Such a run has no checkpoint. */
  reuse?: readonly string[];
  /** Train again the runs that were made before the model or training code changed, and those in `reuse`. */
  retrain?: boolean;
  /** How many runs are trained at once. By default one for each core, if they are small. */
  processes?: number;
}

/** What the rows of a study share while it runs. Each corpus is prepared once, when a row first asks for it. */
export class Workspace {
  readonly prepared = new Map<string, PreparedCorpus>();
  private readonly done = new Map<string, Promise<unknown>>();

  /** With `part: [k, n]`, only the k-th of n shares of the photos. */
  constructor(
    readonly study: Study,
    readonly needs: Map<string, Needs>,
    readonly options: WorkOptions & { part?: [number, number] },
  ) {
    requireCorpora(study, [...needs.keys()]);
    // Seeds, rows and processes may all come upon the same thing.
    const said = new Set<string>();
    this.options = { ...options, onNote: (note) => void (said.has(note) || (said.add(note), options.onNote?.(note))) };
  }

  corpus(name: string): Promise<PreparedCorpus> {
    return this.once(['corpus', name], async () => {
      const [{ study }, needs] = [this, this.needs.get(name) as Needs];
      const { part: [part, parts] = [1, 1], reuse, onNote, onExtraction, signal } = this.options;
      const { guides, sample, heldOutSample } = study.corpora[name];
      const corpus = await PreparedCorpus.open(await openStudyCorpus(study, name), {
        ...{ name, guides, sample, heldOutSample, onNote, onExtraction, signal },
        features: featuresOf(study, name, needs.inputs),
        labellers: study.labellers,
        guideSources: needs.guides,
        isPart: parts > 1,
        remember: reuse && this.remember.bind(this),
        keep: ({ split, image }) =>
          needs.splits.has(split) && (parts === 1 || Math.floor(seeded('part', image)() * parts) === part - 1),
      });
      this.prepared.set(name, corpus);
      return corpus;
    });
  }

  /** A test's items on a corpus. They are the same for every row. */
  items(name: string, test: string): Promise<Examples> {
    return this.once(['items', name, test], async () => testSplit(await this.corpus(name), this.study.tests[test]));
  }

  /** Why a test has no items on a corpus, if it has none. */
  async lackOfItems(name: string, test: string): Promise<Error | undefined> {
    const [corpus, { split, guides }] = [await this.corpus(name), this.study.tests[test]];
    if ((await this.items(name, test)).length === 0) return corpus.noExamples(split, guides ?? corpus.guides);
  }

  /** What the vision networks found is kept beside the runs, so that a run that is reused needs no network. */
  async remember<T>(key: unknown[], work: () => Promise<T>): Promise<T> {
    const { out, reuse, onNote } = this.options;
    const pathIn = (results: string): string => join(results, 'runs', 'photos', `${fingerprint(key)}.json.gz`);
    const read = (results: string): T | undefined => readChecked<T>(pathIn(results), onNote);
    const own = out ? read(out) : undefined;
    const value = own ?? reuse?.map(read).find(Boolean) ?? (await work());
    if (out && reuse && !own) await writeChecked(pathIn(out), value);
    return value;
  }

  /** The result of `work`, which runs only the first time that `key` is given. */
  once<T>(key: unknown[], work: () => Promise<T>): Promise<T> {
    const text = JSON.stringify(key);
    if (!this.done.has(text)) this.done.set(text, work());
    return this.done.get(text) as Promise<T>;
  }
}

import { PreparedCorpus } from '../data/prepared';
import { testSplit } from '../data/test-items';
import type { Examples } from '../core';
import { seeded } from '../io/random';
import { featuresOf, openStudyCorpus, requireCorpora } from './corpora';
import type { Needs } from './needs';
import type { Reporter } from './reporter';
import type { Study } from './types';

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
  private readonly remembered = new Map<string, Promise<unknown>>();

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
      const {
        study,
        options: { part: [part, parts] = [1, 1], onNote, onExtraction, signal },
      } = this;
      const [{ guides, sample, heldOutSample }, needs] = [study.corpora[name], this.needs.get(name) as Needs];
      const corpus = await PreparedCorpus.open(await openStudyCorpus(study, name), {
        ...{ name, guides, sample, heldOutSample, onNote, onExtraction, signal },
        features: featuresOf(study, name, needs.inputs),
        labellers: study.labellers,
        guideSources: needs.guides,
        isPart: parts > 1,
        keep: ({ split, image }) =>
          needs.splits.has(split) && (parts === 1 || Math.floor(seeded('part', image)() * parts) === part - 1),
      });
      this.prepared.set(name, corpus);
      return corpus;
    });
  }

  /** A test's items on a corpus. They are the same for every row. */
  items(name: string, testName: string): Promise<Examples> {
    return this.once(['items', name, testName], async () =>
      testSplit(await this.corpus(name), this.study.tests[testName]),
    );
  }

  /** Why a test has no items on a corpus, if it has none. */
  async lackOfItems(name: string, testName: string): Promise<Error | undefined> {
    const [corpus, { split, guides }] = [await this.corpus(name), this.study.tests[testName]];
    if ((await this.items(name, testName)).length === 0) return corpus.noExamples(split, guides ?? corpus.guides);
  }

  /** The result of `work`, which runs only the first time that `key` is given. */
  once<T>(key: unknown[], work: () => Promise<T>): Promise<T> {
    const text = JSON.stringify(key);
    if (!this.remembered.has(text)) this.remembered.set(text, work());
    return this.remembered.get(text) as Promise<T>;
  }
}

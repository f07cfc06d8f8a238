import { PreparedCorpus } from '../data/prepared';
import { testSplit } from '../data/test-items';
import type { Examples } from '../core';
import { seeded } from '../io/random';
import { featuresOf, openStudyCorpus, requireCorpora } from './corpora';
import type { Needs } from './needs';
import type { Reporter } from './reporter';
import type { Study } from './types';

/** What the rows of a study share while it runs. Each corpus is prepared once, when a row first asks for it. */
export class Workspace {
  readonly prepared = new Map<string, PreparedCorpus>();
  private readonly remembered = new Map<string, Promise<unknown>>();

  /** With `part: [k, n]`, only the k-th of n shares of the photos. */
  constructor(
    readonly study: Study,
    private readonly needs: Map<string, Needs>,
    readonly options: Reporter & { retrain?: boolean; part?: [number, number] },
  ) {
    requireCorpora(study, [...needs.keys()]);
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
    return this.once(['items', name, testName], async () => {
      const [corpus, test] = [await this.corpus(name), this.study.tests[testName]];
      const items = await testSplit(corpus, test);
      if (items.length === 0) throw corpus.noExamples(test.split, test.guides ?? corpus.guides);
      return items;
    });
  }

  /** The result of `work`, which runs only the first time that `key` is given. */
  once<T>(key: unknown[], work: () => Promise<T>): Promise<T> {
    const text = JSON.stringify(key);
    if (!this.remembered.has(text)) this.remembered.set(text, work());
    return this.remembered.get(text) as Promise<T>;
  }
}

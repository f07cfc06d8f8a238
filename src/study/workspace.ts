import { requireCorpora } from './corpora';
import type { Needs } from './needs';
import { PreparedCorpus } from './prepared';
import type { Reporter } from './reporter';
import type { Study } from './types';

/** What the rows of a study share while it runs. Each corpus is prepared once, when a row first asks for it. */
export class Workspace {
  readonly prepared = new Map<string, PreparedCorpus>();
  private readonly remembered = new Map<string, Promise<unknown>>();

  constructor(
    readonly study: Study,
    private readonly needs: Map<string, Needs>,
    readonly options: Reporter & { retrain?: boolean; part?: [number, number] },
  ) {
    requireCorpora(study, [...needs.keys()]);
  }

  corpus(name: string): Promise<PreparedCorpus> {
    return this.once(['corpus', name], async () => {
      const corpus = await PreparedCorpus.open(
        this.study,
        name,
        this.needs.get(name) as Needs,
        this.options,
        this.options.part,
      );
      this.prepared.set(name, corpus);
      return corpus;
    });
  }

  /** The result of `work`, which runs only the first time that `key` is given. */
  once<T>(key: unknown[], work: () => Promise<T>): Promise<T> {
    const text = JSON.stringify(key);
    if (!this.remembered.has(text)) this.remembered.set(text, work());
    return this.remembered.get(text) as Promise<T>;
  }

  async close(): Promise<void> {
    for (const corpus of this.prepared.values()) await corpus.close();
  }
}

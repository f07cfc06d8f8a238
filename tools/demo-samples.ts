/** Prints what the demo shows for each sample: its suggestions, with a caption from each model that is named. */
import type { Check } from '../apps/demo/model-child';
import { ModelProcess } from '../apps/demo/model-process';
import type { Suggestion } from '../src/captioning/captioner';
import type { Inspection } from '../src/captioning/inspect';
import { samplePhotos } from '../src/corpus/samples';

const sources = process.argv.length > 2 ? process.argv.slice(2) : ['shipped'];
const models = sources.map((source) => new ModelProcess(source, source));
const ask = <Reply>(model: ModelProcess, task: Parameters<ModelProcess['run']>[0]): Promise<Reply> =>
  model.run(task, new AbortController().signal) as Promise<Reply>;

async function main(): Promise<void> {
  for (const [name, { photo }] of Object.entries(samplePhotos()))
    for (const { guide } of await ask<Suggestion[]>(models[0], { kind: 'suggest', photo })) {
      const { present, unlikely } = await ask<Check>(models[0], { kind: 'check', photo, guide });
      console.log(`${name}, "${guide}" (present: ${present?.toFixed(3)}${unlikely ? ', marked' : ''})`);
      for (const model of models) {
        const { caption } = await ask<Inspection>(model, { kind: 'caption', photo, guide, force: false });
        console.log(`  ${model.name}: ${caption}`);
      }
    }
}

void main().finally(() => models.forEach((model) => model.stop()));

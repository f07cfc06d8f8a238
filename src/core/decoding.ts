/** The Transformer a subtoken at a time. The keys and values of what a beam has said are kept from step to step. */
import * as tf from '@tensorflow/tfjs';
import { valueReader } from '../tensor/filled';
import { logOf, topK } from '../tensor/ops';
import { trace, type Traced } from '../tensor/trace';
import type { Tokenizer } from '../text/vocabulary';
import { type Batch, guideProgress } from './batch';
import type { Decoder } from './model';
import { decode, type DecoderInput, encode, type EncoderInput, type Memory } from './transformer';
import { type Network, nextProbabilities } from './transformer';

/** Finished examples leave the batch in groups of this many, so that steps come in a few shapes. */
const GROUP = 8;
/** A smaller batch would not repay the loading of graphs. */
const TRACED_BATCH = 32;

interface StepInput extends DecoderInput {
  /** For each beam, its row in `past`. */
  parents: tf.Tensor;
  /** Each layer's keys, then its values: [beam, head, position, depth]. Empty at the first step. */
  past: tf.Tensor[];
}

const flat = (memories: Memory[]): tf.Tensor[] => memories.flatMap(({ key, value }) => [key, value]);

/** Each layer's keys and values, then the bias if there is one. */
function encoderOutput(network: Network, input: EncoderInput): tf.Tensor[] {
  const memories = encode(network, input);
  return memories[0].bias ? [...flat(memories), memories[0].bias] : flat(memories);
}

/** The log-probabilities, or the `best` of them and their subtokens; then the next step's `past`. */
function step(network: Network, encoded: tf.Tensor[], input: StepInput, best?: number): tf.Tensor[] {
  const { layers } = network.settings;
  const memories = Array.from({ length: layers }, (_, layer) => {
    return { key: encoded[2 * layer], value: encoded[2 * layer + 1], bias: encoded[2 * layers] };
  });
  const present: Memory[] = [];
  const after = (past: tf.Tensor | undefined, own: tf.Tensor): tf.Tensor =>
    past ? tf.concat([tf.gather(past, input.parents), own], 2) : own;
  const states = decode(network, memories, input, input.past[0]?.shape[2] ?? 0, ({ key, value }, layer) => {
    present[layer] = { key: after(input.past[2 * layer], key), value: after(input.past[2 * layer + 1], value) };
    return present[layer];
  });
  const next = nextProbabilities(network, states, input);
  const { values, indices } = best ? topK(next, best) : { values: next, indices: undefined };
  return [logOf(values), ...(indices ? [indices] : []), ...flat(present)];
}

type Graphs = { encoderOutput: Traced<Parameters<typeof encoderOutput>>; step: Traced<Parameters<typeof step>> };

export function decoding(network: Network, tokenizer: Tokenizer): { decoder(batch: Batch): Decoder; dispose(): void } {
  const graphs = (eagerCalls: number): Graphs => {
    const options = { name: 'Decoding', pure: true, eagerCalls };
    return { encoderOutput: trace(encoderOutput, options), step: trace(step, options) };
  };
  const [small, large] = [graphs(Infinity), graphs(0)];

  function decoder({ examples, features, guides, guideMask }: Batch): Decoder {
    const isLarge = examples.length >= TRACED_BATCH;
    const run = isLarge ? large : small;
    const guideIds = examples.map(({ guide }) => (network.settings.copy ? tokenizer.encode(guide) : []));
    const read = valueReader();
    let encoded: tf.Tensor[] | undefined; // An example's beams share these.
    let [inBatch, past] = [[...examples.keys()], [] as tf.Tensor[]];
    return {
      async step(beams, best) {
        encoded ??= await run.encoderOutput.start(network, { features, guides, guideMask });
        // Copies of the last example, and of its last beam, fill the last group.
        const searched = [...new Set(beams.map(({ example }) => example))];
        const size = Math.min(examples.length, isLarge ? Math.ceil(searched.length / GROUP) * GROUP : searched.length);
        const filled = <T>(items: readonly T[], length: number): T[] =>
          Array.from({ length }, (_, place) => items[Math.min(place, items.length - 1)]);
        const [kept, rows] = [filled(searched, size), filled(beams, (size * beams.length) / searched.length)];
        if (`${kept}` !== `${inBatch}`) {
          const [all, places]: [tf.Tensor[], number[]] = [encoded, kept.map((example) => inBatch.indexOf(example))];
          [encoded, inBatch] = [tf.tidy(() => all.map((part) => tf.gather(part, places))), kept];
          tf.dispose(all);
        }
        const column = (values: number[]): tf.Tensor => tf.tensor2d(Int32Array.from(values), [rows.length, 1]);
        const progress = rows.map(({ example, subtokens }) =>
          guideIds[example].length > 0 ? guideProgress(tokenizer, guideIds[example], subtokens).at(-1)! : [2, -1],
        );
        const input = {
          subtokens: column(rows.map(({ subtokens }) => subtokens.at(-1) ?? tokenizer.start)),
          guideStage: column(progress.map(([stage]) => stage)),
          guideNext: column(progress.map(([, next]) => next)),
          parents: tf.tensor1d(Int32Array.from(rows, ({ parent }) => parent)),
          past,
        };
        const outputs = await run.step.start(network, encoded, input, best).finally(() => tf.dispose(input));
        const results = outputs.splice(0, best ? 2 : 1);
        past = outputs;
        const [values, ids] = await Promise.all([read(results[0]), results[1]?.data<'int32'>()]);
        tf.dispose(results);
        const real = (values.length / rows.length) * beams.length;
        return { values: values.subarray(0, real), ids: ids?.subarray(0, real) };
      },
      dispose: () => tf.dispose([encoded ?? [], past]),
    };
  }
  return { decoder, dispose: () => Object.values(large).forEach((each) => each.dispose()) };
}

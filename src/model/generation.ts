/** The captioner as a step function for beam search, with cached keys and values. */
import * as tf from '@tensorflow/tfjs';
import { logSoftmax } from '../tensor/ops';
import { END, PADDING, START } from '../text/vocabulary';
import { tidyValues } from '../tensor/tidy';
import { beamSearch, type Hypothesis, type SearchRules, type SearchSettings, type Step } from './beam-search';
import { copyState, mixInCopy } from './copying';
import { decode, encode, type Inputs, logitsOf, type Memory, type Network } from './transformer';

function gathered({ key, value, bias }: Memory, rows: number[]): Memory {
  const indices = tf.tensor1d(rows, 'int32');
  return { key: tf.gather(key, indices), value: tf.gather(value, indices), bias: bias && tf.gather(bias, indices) };
}

/** Call within `tf.tidy`, which frees the caches. */
function cachedStep(network: Network, inputs: Inputs): Step {
  const { copy, subtokens: size } = network.settings;
  let encoded = tf.tidy(() => encode(network, inputs)); // An example's beams share these keys and values.
  let examples = inputs.guides.map((_, example) => example);
  let past: Memory[] = [];

  return (beams) => {
    const searched = [...new Set(beams.map(({ example }) => example))];
    if (searched.length < examples.length) {
      const all = encoded;
      encoded = tf.tidy(() =>
        all.map((memory) =>
          gathered(
            memory,
            searched.map((example) => examples.indexOf(example)),
          ),
        ),
      );
      tf.dispose(all);
      examples = searched;
    }
    const copyStates = copy
      ? beams.map(({ example, subtokens }) => copyState(inputs.guides[example], subtokens))
      : undefined;
    const { logProbabilities, gate, present } = tf.tidy(() => {
      const present: Memory[] = [];
      const recall = (layer: number, own: Memory): Memory => {
        if (!past[layer]) return (present[layer] = own);
        const { key, value } = gathered(
          past[layer],
          beams.map(({ parent }) => parent),
        );
        return (present[layer] = { key: tf.concat([key, own.key], 2), value: tf.concat([value, own.value], 2) });
      };
      const subtokens = beams.map((beam) => [beam.subtokens.at(-1) ?? START]);
      const { output, gate } = decode(network, encoded, {
        subtokens,
        copyStates,
        first: beams[0].subtokens.length,
        recall,
      });
      return { logProbabilities: logSoftmax(logitsOf(network, output)), gate, present };
    });
    const [next, gates] = [logProbabilities.dataSync<'float32'>(), gate?.dataSync()];
    tf.dispose([past, logProbabilities, gate]);
    past = present;

    beams.forEach((_, index) => {
      const row = next.subarray(index * size, (index + 1) * size);
      if (gates && copyStates) mixInCopy(row, gates[index], copyStates[index]);
      row[PADDING] = row[START] = -Infinity;
    });
    return next;
  };
}

/** For each example, its best captions as subtokens, best first. */
export function generate(
  network: Network,
  inputs: Inputs,
  settings: SearchSettings,
  rules?: SearchRules,
): Hypothesis[][] {
  return tidyValues(() => beamSearch(cachedStep(network, inputs), inputs.guides.length, END, settings, rules));
}

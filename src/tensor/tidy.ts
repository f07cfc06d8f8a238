import * as tf from '@tensorflow/tfjs';

/**
 * Frees every tensor that `work` makes, and returns its plain values. Given an array of numbers, `tf.tidy` would
 * search each element for tensors, which can take as long as the network that computed them.
 */
export function tidyValues<Values>(work: () => Values): Values {
  let values: Values | undefined;
  tf.tidy(() => void (values = work()));
  return values as Values;
}

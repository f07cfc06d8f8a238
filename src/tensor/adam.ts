/** Adam's update (Kingma and Ba 2015, in the form at the end of their section 2), on one flat buffer. */
import { randomUUID } from 'node:crypto';
import * as tf from '@tensorflow/tfjs';
import { FLOAT, hasKernels, kernels } from './kernels';
import { tidyValues } from './tidy';

const [BETA_1, BETA_2, EPSILON] = [0.9, 0.98, 1e-8];

export interface Adam {
  /** The weights after update number `step`, counted from 1. */
  update(weights: tf.Tensor, gradient: tf.Tensor, rate: number, step: number): tf.Tensor;
  /** The running means of the gradient and of its square. */
  moments(): Float32Array[];
  dispose(): void;
}

export function plainAdam(moments: Float32Array[]): Adam {
  let state: tf.Tensor[] = moments.map((values) => tf.tensor1d(values));
  return {
    update: (weights, gradient, rate, step) =>
      tf.tidy(() => {
        const mean = tf.add(tf.mul(state[0], BETA_1), tf.mul(gradient, 1 - BETA_1));
        const square = tf.add(tf.mul(state[1], BETA_2), tf.mul(tf.square(gradient), 1 - BETA_2));
        tf.dispose(state);
        state = [tf.keep(mean), tf.keep(square)];
        const corrected = (rate * Math.sqrt(1 - BETA_2 ** step)) / (1 - BETA_1 ** step);
        return tf.sub(weights, tf.div(tf.mul(mean, corrected), tf.add(tf.sqrt(square), EPSILON)));
      }),
    moments: () => state.map((moment) => moment.dataSync<'float32'>()),
    dispose: () => tf.dispose(state),
  };
}

/** The same update in one kernel, which works in place on TensorFlow's resource variables. */
function fusedAdam(moments: Float32Array[]): Adam {
  const shape = { shape: [moments[0].length] };
  const handles = [0, 1, 2].map(
    () => kernels('VarHandleOp', [], { dtype: FLOAT, shape, shared_name: randomUUID() }, 1)[0],
  );
  const write = (handle: tf.Tensor, value: tf.Tensor): void =>
    void kernels('AssignVariableOp', [handle, value], { dtype: FLOAT }, 0);
  const read = (handle: tf.Tensor): tf.Tensor => kernels('ReadVariableOp', [handle], { dtype: FLOAT }, 1)[0];
  const [variable, ...momentVariables] = handles;
  tf.tidy(() => momentVariables.forEach((handle, index) => write(handle, tf.tensor1d(moments[index]))));
  return {
    update: (weights, gradient, rate, step) =>
      tf.tidy(() => {
        write(variable, weights);
        const settings = [BETA_1 ** step, BETA_2 ** step, rate, BETA_1, BETA_2, EPSILON].map((value) =>
          tf.scalar(value),
        );
        kernels('ResourceApplyAdam', [...handles, ...settings, gradient], { T: FLOAT }, 0);
        return read(variable);
      }),
    moments: () => tidyValues(() => momentVariables.map((handle) => read(handle).dataSync<'float32'>())),
    dispose() {
      for (const handle of handles) kernels('DestroyResourceOp', [handle], {}, 0);
      tf.dispose(handles);
    },
  };
}

export function adam(moments: Float32Array[]): Adam {
  return hasKernels() ? fusedAdam(moments) : plainAdam(moments);
}

import * as tf from '@tensorflow/tfjs';

/**
 * Two of three reshapes in a training step come from TensorFlow.js's gradients or from vectors, and change nothing.
 * The native backend still sends each to TensorFlow, with a new tensor for its shape. This hands those back at once.
 */
export function useCheapReshape(): void {
  const native = tf.getKernel(tf.Reshape, 'tensorflow');
  tf.unregisterKernel(tf.Reshape, 'tensorflow');
  tf.registerKernel({
    ...native,
    kernelFunc(call) {
      const { dataId, shape, dtype } = call.inputs.x as tf.TensorInfo;
      if (
        !tf.util.arraysEqual(
          shape,
          tf.util.inferFromImplicitShape(call.attrs?.shape as number[], tf.util.sizeFromShape(shape)),
        )
      )
        return native.kernelFunc(call);
      (call.backend as tf.KernelBackend).incRef(dataId);
      return { dataId, shape, dtype };
    },
  });
}

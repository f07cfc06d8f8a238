/** Three of the native backend's kernels, mended for speed or so that they can be traced. */
import * as tf from '@tensorflow/tfjs';
import { attributesOf, kernel, native } from './kernels';

function replace(name: string, mend: (stock: tf.KernelFunc) => tf.KernelFunc): void {
  const stock = tf.getKernel(name, 'tensorflow');
  tf.unregisterKernel(name, 'tensorflow');
  tf.registerKernel({ ...stock, kernelFunc: mend(stock.kernelFunc) });
}

function withNumber(value: unknown, use: (scalar: tf.Tensor) => tf.Tensor): tf.Tensor {
  return tf.tidy(() => use(tf.scalar(value as number, 'int32')));
}

export function mendKernels(): void {
  // Two of three reshapes in a training step change nothing. Those are handed back without a call to TensorFlow.
  replace(tf.Reshape, (stock) => (call) => {
    const { dataId, shape, dtype } = call.inputs.x as tf.TensorInfo;
    const wanted = tf.util.inferFromImplicitShape(call.attrs?.shape as number[], tf.util.sizeFromShape(shape));
    if (!tf.util.arraysEqual(shape, wanted)) return stock(call);
    (call.backend as tf.KernelBackend).incRef(dataId);
    return { dataId, shape, dtype };
  });
  // The stock one reads the indices back, to check what TensorFlow checks again.
  replace(tf.GatherV2, () => ({ inputs, attrs }) => {
    const { x, indices } = inputs as Record<string, tf.Tensor>;
    const types = attributesOf({ Tparams: x.dtype, Tindices: indices.dtype, Taxis: 'int32' });
    const batch = { name: 'batch_dims', type: native().binding.TF_ATTR_INT, value: attrs?.batchDims };
    return withNumber(attrs?.axis, (axis) =>
      native().executeSingleOutput('GatherV2', [...types, batch], [x, indices, axis]),
    );
  });
  // The stock one leaves out the element type, which a graph must state.
  replace(
    tf.ExpandDims,
    () =>
      ({ inputs, attrs }) =>
        withNumber(attrs?.dim, (axis) => kernel('ExpandDims', [inputs.input as tf.Tensor, axis])),
  );
}

/** DETR's backbone: ResNet-50 (He et al. 2016) with frozen batch norm, striding in its 3 × 3 convolutions. */
import * as tf from '@tensorflow/tfjs';
import { convolve, foldBatchNorm, type Convolution } from '../tensor/convolution';
import { relu } from '../tensor/ops';
import type { Weights } from './pretrained';

const PREFIX = 'model.backbone.conv_encoder.model.';
const BLOCKS_PER_STAGE = [3, 4, 6, 3];

/** Convolutions by name, each with its batch norm folded in. */
export type ResNet = Record<string, Convolution>;

/** Takes the backbone's tensors out of `weights`. */
export function takeResNet(weights: Weights): ResNet {
  const names = Object.keys(weights).filter((name) => name.startsWith(PREFIX));
  const network: ResNet = {};
  for (const name of names.filter((name) => weights[name].rank === 4)) {
    const convolution = name.slice(PREFIX.length, -'.weight'.length);
    const norm = PREFIX + convolution.replace('conv', 'bn').replace('downsample.0', 'downsample.1');
    const [gain, bias, mean, variance] = ['weight', 'bias', 'running_mean', 'running_var'].map(
      (part) => weights[`${norm}.${part}`],
    );
    network[convolution] = foldBatchNorm(weights[name], { gain, bias, mean, variance });
  }
  for (const name of names) {
    weights[name].dispose();
    delete weights[name];
  }
  return network;
}

function bottleneck(network: ResNet, x: tf.Tensor, name: string, stride: number): tf.Tensor {
  const narrow = relu(convolve(x, network[`${name}.conv1`]));
  const mixed = relu(convolve(narrow, network[`${name}.conv2`], stride));
  const downsample = network[`${name}.downsample.0`];
  const shortcut = downsample ? convolve(x, downsample, stride) : x;
  return relu(tf.add(convolve(mixed, network[`${name}.conv3`]), shortcut));
}

/** Pixels, [1, height, width, 3] → a map, [1, ⌈height / 32⌉, ⌈width / 32⌉, 2048]. */
export function resNet(network: ResNet, pixels: tf.Tensor): tf.Tensor {
  let x: tf.Tensor = tf.tidy(() => {
    const stem = relu(convolve(pixels, network.conv1, 2)) as tf.Tensor4D;
    // prettier-ignore
    return tf.maxPool(tf.pad(stem, [[0, 0], [1, 1], [1, 1], [0, 0]]), 3, 2, 'valid'); // After ReLU, 0 is the least value.
  });
  BLOCKS_PER_STAGE.forEach((blocks, stage) => {
    for (let block = 0; block < blocks; block++) {
      const input = x;
      x = tf.tidy(() => bottleneck(network, input, `layer${stage + 1}.${block}`, stage > 0 && block === 0 ? 2 : 1));
      input.dispose();
    }
  });
  return x;
}

import * as tf from '@tensorflow/tfjs';
import { type NamedArray, sizeOf } from '../io/safetensors';

export type Weights = Record<string, tf.Tensor>;

/** Named tensors that are views of one flat buffer, so that an optimizer updates them all in a few operations. */
export class Parameters {
  private readonly layout: { name: string; shape: number[]; size: number }[];
  flat!: tf.Tensor;
  weights: Weights = {};

  constructor(arrays: Record<string, NamedArray>) {
    this.layout = Object.entries(arrays).map(([name, { shape }]) => ({ name, shape: [...shape], size: sizeOf(shape) }));
    const flat = new Float32Array(this.layout.reduce((total, { size }) => total + size, 0));
    this.layout.reduce((offset, { name, size }) => (flat.set(arrays[name].values, offset), offset + size), 0);
    this.assign(tf.tensor1d(flat));
  }

  /** Takes over `flat` as the new values. */
  assign(flat: tf.Tensor): void {
    this.dispose();
    this.flat = flat;
    this.weights = tf.tidy(() => {
      const parts = tf.split(
        flat,
        this.layout.map(({ size }) => size),
      );
      return this.named(parts.map((part, index) => tf.reshape(part, this.layout[index].shape)));
    });
  }

  /** The value of `loss`, and its gradient laid out like `flat`. */
  differentiate(loss: (weights: Weights) => tf.Tensor): { value: number; gradient: tf.Tensor } {
    return tf.tidy(() => {
      const tensors = this.layout.map(({ name }) => this.weights[name]);
      const { value, grads } = tf.valueAndGrads((...inputs) => loss(this.named(inputs)))(tensors);
      return { value: value.dataSync()[0], gradient: tf.concat(grads.map((part) => tf.reshape(part, [-1]))) };
    });
  }

  arrays(): Record<string, NamedArray> {
    return this.named(
      this.layout.map(({ name, shape }) => ({ shape, values: this.weights[name].dataSync<'float32'>() })),
    );
  }

  dispose(): void {
    tf.dispose([this.flat, this.weights]);
  }

  private named<T>(values: T[]): Record<string, T> {
    return Object.fromEntries(this.layout.map(({ name }, index) => [name, values[index]]));
  }
}

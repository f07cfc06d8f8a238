/**
 * The keys and values of a prompt's opening, which holds the photo. The adapter acts only on the tokens after it (as in
 * Greenewald et al. 2025), so they are computed once for all of a photo's guides, beams and training steps.
 */
import * as tf from '@tensorflow/tfjs';
import { fingerprint } from '../io/fingerprint';
import { withoutGradient } from '../tensor/frozen';
import { type Llama, type Past, read } from './llama';
import type { Prompt } from './prompt';
import { embed, inOrder, placesOf, upTo } from './reading';

export class Openings {
  /** By a hash of the photo's tokens, the last used last: [layer × 2, key head, token, depth]. */
  private readonly kept = new Map<string, tf.Tensor>();
  private bytes = 0;

  constructor(
    private readonly llama: Llama,
    private readonly text: Prompt['opening'],
  ) {}

  /** Of photos' tokens. It keeps as many `bytes` of openings as it was ever asked to. */
  of(photos: tf.Tensor, bytes: number): Past {
    this.bytes = Math.max(this.bytes, bytes);
    const openings = tf.unstack(photos).map((photo) => this.ofPhoto(photo));
    const slots = tf.unstack(tf.stack(openings, 1));
    for (const [key, oldest] of this.kept)
      if (this.kept.size * oldest.size * 4 > this.bytes && this.kept.delete(key)) oldest.dispose();
    return upTo(slots.length / 2).map((layer) => slots.slice(2 * layer, 2 * layer + 2));
  }

  dispose(): void {
    tf.dispose([...this.kept.values()]);
  }

  private ofPhoto(photo: tf.Tensor): tf.Tensor {
    const values = photo.dataSync();
    const key = fingerprint(Buffer.from(values.buffer, values.byteOffset, values.byteLength));
    const opening = this.kept.get(key) ?? tf.keep(withoutGradient(() => this.compute(photo)));
    this.kept.delete(key);
    this.kept.set(key, opening);
    return opening;
  }

  private compute(photo: tf.Tensor): tf.Tensor {
    const embedded = tf.concat([embed(this.llama, this.text[0]), photo, embed(this.llama, this.text[1])]);
    const reading = { embedded, ...placesOf(inOrder([upTo(embedded.shape[0])], 0), 0) };
    const slots: tf.Tensor[] = [];
    read({ ...this.llama, adapter: {} }, reading, [], (present) => slots.push(...present.map(tf.keep)));
    const opening = tf.concat(slots);
    tf.dispose(slots);
    return opening;
  }
}

/** DETR (Carion et al. 2020), trained on COCO. It stands in for the paper's Faster R-CNN. */
import * as tf from '@tensorflow/tfjs';
import { relu } from '../tensor/ops';
import { tidyValues } from '../tensor/tidy';
import { poolOver, REGIONS, type Box } from './boxes';
import { decodePhoto, type Pixels, type Size } from './decode';
import type { Extractor, Features } from './extractor';
import { layersOf, loadWeights, type Network, networkOf, type Weights, type WeightsFile } from './pretrained';
import { resNet, takeResNet, type ResNet } from './resnet';

export const DETR_WEIGHTS: WeightsFile = {
  model: 'facebook/detr-resnet-50',
  revision: '1d5f47bd3bdd2c4bbfa585418ffe6da5028b4c0b',
  file: 'model.safetensors',
  crc32: 3713113068,
  sha256: '830f5e2eeaada8c8c8281779dcc8ab12833972eb8514ed0a35be6c1d4420ad81',
};

const [WIDTH, HEADS, LAYERS, BACKBONE_WIDTH] = [256, 8, 6, 2048];
/** COCO's category ids. One more output, the last, means "no object". */
const CLASSES = 91;
const IMAGENET = { mean: [0.485, 0.456, 0.406], deviation: [0.229, 0.224, 0.225] };
/** The cheapest size that still finds most classes: docs/vision.md has its precision and recall. */
const DEFAULT_SHORT_SIDE = 224;

export async function loadDetr(): Promise<Network> {
  const weights = await loadWeights(DETR_WEIGHTS);
  return networkOf('DETR', { backbone: takeResNet(weights), weights }, detect);
}

/** [rows × columns, 256]: sines and cosines of each cell's row, then of its column, both scaled to (0, 2π]. */
function positionCodes(rows: number, columns: number): tf.Tensor {
  const half = WIDTH / 2;
  const codes = (cells: number): number[][] =>
    Array.from({ length: cells }, (_, cell) =>
      Array.from({ length: half }, (_, index) => {
        const angle = (2 * Math.PI * (cell + 1)) / cells / 10000 ** ((index - (index % 2)) / half);
        return index % 2 === 0 ? Math.sin(angle) : Math.cos(angle);
      }),
    );
  const across = codes(columns);
  return tf.tensor(codes(rows).flatMap((row) => across.map((column) => row.concat(column))));
}

/** The backbone's map, [rows, columns, 2048] → a state for each of the 100 object queries, [100, 256]. */
function transform(weights: Weights, map: tf.Tensor): tf.Tensor {
  const { linear, norm, attend } = layersOf(weights, { heads: HEADS, epsilon: 1e-5 });
  const attendToSelf = (x: tf.Tensor, positions: tf.Tensor, name: string): tf.Tensor => {
    const placed = tf.add(x, positions);
    return norm(tf.add(x, attend(placed, placed, x, `${name}.self_attn`)), `${name}.self_attn_layer_norm`);
  };
  const feedForward = (x: tf.Tensor, name: string): tf.Tensor =>
    norm(tf.add(x, linear(relu(linear(x, `${name}.fc1`)), `${name}.fc2`)), `${name}.final_layer_norm`);

  const positions = positionCodes(map.shape[0], map.shape[1] as number);
  let memory = linear(tf.reshape(map, [-1, BACKBONE_WIDTH]), 'model.input_projection');
  for (let layer = 0; layer < LAYERS; layer++) {
    const name = `model.encoder.layers.${layer}`;
    memory = tf.tidy(() => feedForward(attendToSelf(memory, positions, name), name));
  }

  const keys = tf.add(memory, positions);
  const queries = weights['model.query_position_embeddings.weight'];
  let states = tf.zerosLike(queries);
  for (let layer = 0; layer < LAYERS; layer++) {
    const name = `model.decoder.layers.${layer}`;
    states = tf.tidy(() => {
      const x = attendToSelf(states, queries, name);
      const seen = attend(tf.add(x, queries), keys, memory, `${name}.encoder_attn`);
      return feedForward(norm(tf.add(x, seen), `${name}.encoder_attn_layer_norm`), name);
    });
  }
  return norm(states, 'model.decoder.layernorm');
}

/**
 * One photo → logits, [100, 92]; boxes, [100, 4], as centre x, centre y, width and height in shares of the photo; and the
 * backbone's map.
 */
function detect({ backbone, weights }: { backbone: ResNet; weights: Weights }, photo: tf.Tensor): tf.Tensor[] {
  const { linear } = layersOf(weights, { heads: HEADS, epsilon: 1e-5 });
  const pixels = tf.div(tf.sub(tf.div(photo, 255), IMAGENET.mean), IMAGENET.deviation);
  const map = tf.squeeze(resNet(backbone, pixels), [0]);
  const states = transform(weights, map);
  const hidden = relu(linear(relu(linear(states, 'bbox_predictor.layers.0')), 'bbox_predictor.layers.1'));
  return [linear(states, 'class_labels_classifier'), tf.sigmoid(linear(hidden, 'bbox_predictor.layers.2')), map];
}

function corners([x, y, width, height]: number[]): Box {
  const inside = (share: number): number => Math.min(1, Math.max(0, share));
  return [inside(x - width / 2), inside(y - height / 2), inside(x + width / 2), inside(y + height / 2)];
}

function featuresOf(detr: Network, photo: Pixels, name: string): Features {
  const [logits, boxes, map] = detr.run([photo]);
  const confidences = tf.slice(tf.softmax(logits), [0, 0], [-1, CLASSES]); // [query, class]
  const { indices } = tf.topk(tf.max(confidences, 1), REGIONS);
  const top = (tf.gather(boxes, indices).arraySync() as number[][]).map(corners);
  return {
    [`${name}-boxes`]: Float32Array.from(top.flat()),
    [`${name}-classes`]: tf.max(confidences, 0).dataSync<'float32'>(),
    [`${name}-backbone`]: poolOver(map, top).dataSync<'float32'>(),
  };
}

/** The short side becomes `shortSide`, unless the long one would pass 5/3 of that: DETR was trained at 800 and 1,333. */
export function detrSize({ width, height }: Size, shortSide: number = DEFAULT_SHORT_SIDE): Size {
  const scale = Math.min(shortSide / Math.min(width, height), (shortSide * 5) / 3 / Math.max(width, height));
  return { width: Math.max(1, Math.round(width * scale)), height: Math.max(1, Math.round(height * scale)) };
}

/**
 * Gives `detr-boxes`, the 16 most confident boxes; `detr-backbone`, the ResNet's map pooled over each (R_FRCNN); and
 * `detr-classes`, each class's highest confidence. At another size, such as 800, they are `detr800-boxes` and so on.
 */
export function detrExtractor(shortSide: number = DEFAULT_SHORT_SIDE): Extractor {
  const name = shortSide === DEFAULT_SHORT_SIDE ? 'detr' : `detr${shortSide}`;
  return {
    name: `detr-resnet-50-${shortSide}`,
    version: 1,
    gives: {
      [`${name}-boxes`]: [REGIONS, 4],
      [`${name}-classes`]: [1, CLASSES],
      [`${name}-backbone`]: [REGIONS, BACKBONE_WIDTH],
    },
    async open() {
      const detr = await loadDetr();
      return {
        async prepare(photo) {
          const pixels = await decodePhoto(photo, (upright) => detrSize(upright, shortSide), 'linear'); // As its preprocessor.
          return () => tidyValues(() => featuresOf(detr, pixels, name));
        },
        dispose: detr.dispose,
      };
    },
  };
}

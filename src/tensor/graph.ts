/** A recording as a TensorFlow graph. The stock binding loads graphs only as SavedModels, so each is written as one. */
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { type Attribute, type Handle, hasKernels, native } from './kernels';
import type { Operation, Recording } from './recording';

/** In `bfloat16`, matrix products round their inputs and their result. Weights and all other operations stay float32. */
export type Precision = 'float32' | 'bfloat16';

export interface Graph {
  text: string;
  /** The places of the recording's inputs that are fed, and the names of those and of the outputs. */
  fed: number[];
  inputNames: string;
  outputNames: string;
}

/** Loading takes about a second, so the graphs that were used last stay loaded, from one run to the next. */
const MAX_LOADED = 16;
const BFLOAT16 = 14;
const PRODUCT = /^(MatMul|BatchMatMulV2|Conv2D)$/;

const loaded = new Map<string, number>();

/** False on WebAssembly, and where Linux says that the processor lacks the instructions: emulated, they are slow. */
export const hasBfloat16 = (): boolean =>
  hasKernels() &&
  (process.platform !== 'linux' || native().isUsingGpuDevice || readFileSync('/proc/cpuinfo', 'utf8').includes('bf16'));

function attributeText({ name, type, value }: Attribute): string {
  const { TF_ATTR_STRING, TF_ATTR_INT, TF_ATTR_FLOAT, TF_ATTR_BOOL } = native().binding;
  const field =
    { [TF_ATTR_STRING]: 's', [TF_ATTR_INT]: 'i', [TF_ATTR_FLOAT]: 'f', [TF_ATTR_BOOL]: 'b' }[type] ?? 'type';
  const text = `${field}:${JSON.stringify(value)}`;
  return attribute(name, Array.isArray(value) ? `list{${text}}` : text);
}

const attribute = (name: string, value: string): string => `attr{key:"${name}" value{${value}}}`;

const node = (name: string, operation: string, inputs: string[], ...attributes: string[]): string =>
  `node{name:"${name}" op:"${operation}" input:${JSON.stringify(inputs)} ${attributes.join(' ')}}`;

function operationText({ name, attributes, inputs }: Operation, own: string, precision: Precision): string {
  if (precision === 'float32' || !PRODUCT.test(name)) return node(own, name, inputs, ...attributes.map(attributeText));
  const { TF_FLOAT } = native().binding;
  const cast = (name: string, input: string, from: number, to: number): string =>
    node(name, 'Cast', [input], attribute('SrcT', `type:${from}`), attribute('DstT', `type:${to}`));
  const rounded = inputs.map((_, place) => `${own}/${place}`);
  const typed = attributes.map((each) => attributeText(each.name === 'T' ? { ...each, value: BFLOAT16 } : each));
  return [
    ...inputs.map((input, place) => cast(rounded[place], input, TF_FLOAT, BFLOAT16)),
    node(`${own}/product`, name, rounded, ...typed),
    cast(own, `${own}/product`, BFLOAT16, TF_FLOAT),
  ].join('\n');
}

/**
 * Shapes are fed like any other input, so recordings that differ only in their shapes share a graph. With
 * `fixScalars`, single numbers are written into it, which lets TensorFlow fuse more.
 */
export function graphOf(
  { operations, inputs }: Recording,
  outputs: string[],
  { precision, fixScalars }: { precision: Precision; fixScalars: boolean },
): Graph {
  const fed: number[] = [];
  const nodes = inputs.map((input, place) => {
    const dtype = attribute('dtype', `type:${input.dtype}`);
    const scalar = fixScalars && 'scalar' in input ? input.scalar : undefined;
    if (scalar === undefined) return (fed.push(place), node(`in${place}`, 'Placeholder', [], dtype));
    const value = `${input.dtype === native().binding.TF_FLOAT ? 'float' : 'int'}_val:${scalar}`;
    return node(`in${place}`, 'Const', [], dtype, attribute('value', `tensor{dtype:${input.dtype} ${value}}`));
  });
  nodes.push(...operations.map((operation, place) => operationText(operation, `n${place}`, precision)));
  return {
    text: nodes.join('\n'),
    fed,
    inputNames: `${fed.map((place) => `in${place}:0`)}`,
    outputNames: `${outputs}`,
  };
}

function load(text: string): number {
  const folder = mkdtempSync(join(tmpdir(), 'guided-captioning-graph-'));
  try {
    const graph = `graph_def{\n${text}\nversions{producer:1994}}`;
    writeFileSync(join(folder, 'saved_model.pbtxt'), `meta_graphs{meta_info_def{tags:"serve"} ${graph}}`);
    return native().binding.loadSavedModel(folder, 'serve');
  } finally {
    rmSync(folder, { recursive: true });
  }
}

function sessionOf(text: string): number {
  const session = loaded.get(text) ?? load(text);
  loaded.delete(text);
  loaded.set(text, session);
  for (const [oldest, id] of loaded)
    if (loaded.size > MAX_LOADED && loaded.delete(oldest)) native().binding.deleteSavedModel(id);
  return session;
}

function callOf({ text, fed, inputNames, outputNames }: Graph, ids: number[]): [number, number[], string, string] {
  return [sessionOf(text), fed.map((place) => ids[place]), inputNames, outputNames];
}

/** `ids` are those of all the recording's inputs. */
export const runGraph = (graph: Graph, ids: number[]): Handle[] =>
  native().binding.runSavedModel(...callOf(graph, ids));

/** The same on another thread. A first run stays on this one, which silences TensorFlow's log meanwhile. */
export async function startGraph(graph: Graph, ids: number[]): Promise<Handle[]> {
  const { startSavedModel } = native().binding;
  return startSavedModel && loaded.has(graph.text) ? startSavedModel(...callOf(graph, ids)) : runGraph(graph, ids);
}

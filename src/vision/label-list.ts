/** The labels that the SigLIP labeller chooses from, each with the embedding of its text. */
import { existsSync } from 'node:fs';
import type { Label } from '../corpus/types';
import { DamagedFile, UserError } from '../io/errors';
import { fingerprint } from '../io/fingerprint';
import { toFloat16 } from '../io/float16';
import { readLines } from '../io/lines';
import { cachePath, packagePath } from '../io/paths';
import { openSafetensors, readTensor, writeSafetensors } from '../io/safetensors';
import { hasColumns, readTable } from '../io/tables';
import { SIGLIP, SIGLIP_SHAPE } from './siglip';
import { embedTexts, type OnProgress } from './siglip-text';

export type ListedLabel = Omit<Label, 'confidence'>;
export type EmbeddedLabel = ListedLabel & { embedding: Float32Array };

export const SHIPPED_LABELS = packagePath('data', 'labels', 'labels.safetensors');
export const SHIPPED_THINGS = packagePath('data', 'labels', 'things.safetensors');

const FORMAT = 'guided-captioning/labels@1';
export const PROMPT = 'a photo of';
/** "A photo of cookie" also fits any pet that might be called so. This asks for a thing that can be seen. */
const THING_PROMPT = 'there is a … in the picture';
const KINDS = ['object', 'concept', 'action'] as const;
const { width: WIDTH } = SIGLIP_SHAPE;

export function readEmbeddedLabels(path: string): EmbeddedLabel[] {
  const file = openSafetensors(path);
  if (file.metadata.format !== FORMAT) throw new UserError(`${path} is not a label list in the format ${FORMAT}.`);
  const { values } = readTensor(file, 'embeddings');
  const labels = JSON.parse(file.metadata.labels) as ListedLabel[];
  return labels.map((label, row) => ({ ...label, embedding: values.subarray(row * WIDTH, (row + 1) * WIDTH) }));
}

/**
 * Writes the labels with their embeddings, in float16. Those that the shipped list has are not embedded again. With
 * `asThings`, the prompt and the shipped list are those of the demo's suggestions.
 */
export async function writeEmbeddedLabels(
  path: string,
  labels: ListedLabel[],
  onProgress?: OnProgress,
  asThings = false,
): Promise<void> {
  const [shippedPath, prompt] = asThings ? [SHIPPED_THINGS, THING_PROMPT] : [SHIPPED_LABELS, PROMPT];
  const shipped = existsSync(shippedPath) ? readEmbeddedLabels(shippedPath) : [];
  const known = new Map(shipped.map(({ label, embedding }) => [label, embedding]));
  const unknown = labels.map(({ label }) => label).filter((label) => !known.has(label));
  const prompts = unknown.map((label) =>
    asThings ? prompt.replace('a …', `${/^[aeiou]/.test(label) ? 'an' : 'a'} ${label}`) : `${prompt} ${label}`,
  );
  (await embedTexts(prompts, onProgress)).forEach((embedding, index) => known.set(unknown[index], embedding));

  const values = new Uint16Array(labels.length * WIDTH);
  labels.forEach(({ label }, row) => values.set(toFloat16(known.get(label) as Float32Array), row * WIDTH));
  const metadata = { format: FORMAT, ...SIGLIP, prompt, labels: JSON.stringify(labels) };
  await writeSafetensors(path, { embeddings: { shape: [labels.length, WIDTH], values } }, metadata);
}

async function* listedRows(
  path: string,
  encoding?: string,
): AsyncIterable<{ line: number; label: string; kind: string }> {
  const table = { columns: ['label'], optional: ['kind'], encoding } as const;
  if (!/\.txt$/i.test(path) || (await hasColumns(path, table))) {
    for await (const { line, cells } of readTable(path, table)) yield { line, ...cells };
  } else {
    for await (const { line, text } of readLines(path, encoding)) yield { line, label: text, kind: '' };
  }
}

/** A table with a `label` column and perhaps a `kind` column, or a .txt file with a label on each line. */
export async function readLabelList(path: string, encoding?: string): Promise<ListedLabel[]> {
  const labels = new Map<string, ListedLabel>();
  for await (const { line, label: typed, kind: cell } of listedRows(path, encoding)) {
    const label = typed.normalize('NFC').replace(/\s+/g, ' ').trim();
    // SigLIP drops punctuation, and the bare prompt would match every photo.
    if (/^[\p{P}\p{Sk}\p{Sm} ]+$/u.test(label))
      throw new UserError(`${path} line ${line}: "${label}" has no word in it.`);
    const kind = KINDS.find((kind) => kind === cell.toLowerCase());
    if (cell && !kind) throw new UserError(`${path} line ${line}: the kind "${cell}" is none of ${KINDS.join(', ')}.`);
    if (label && !labels.has(label.toLowerCase())) labels.set(label.toLowerCase(), kind ? { label, kind } : { label });
  }
  if (labels.size === 0) throw new UserError(`${path}: the file holds no labels.`);
  return [...labels.values()];
}

/** Embeds a user's list on first use, and keeps it in the cache. */
export async function embedLabels(labels: ListedLabel[], onProgress?: OnProgress): Promise<EmbeddedLabel[]> {
  const path = cachePath('labels', `${fingerprint([FORMAT, SIGLIP, PROMPT, labels])}.safetensors`);
  try {
    if (existsSync(path)) return readEmbeddedLabels(path);
  } catch (error) {
    if (!(error instanceof DamagedFile)) throw error;
    process.stderr.write(`${path} is damaged: ${error.fault}. The labels are embedded again.\n`);
  }
  await writeEmbeddedLabels(path, labels, onProgress);
  return readEmbeddedLabels(path);
}

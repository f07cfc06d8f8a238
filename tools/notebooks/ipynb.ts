/** The parts of nbformat 4 that the runner reads and writes. */
import { readFileSync } from 'node:fs';
import { writeAtomically } from '../../src/io/atomic';
import { messageOf, UserError } from '../../src/io/errors';

/** nbformat stores text whole, or as a list of lines. */
export type Text = string | string[];

export interface StreamOutput {
  output_type: 'stream';
  name: string;
  text: Text;
}

export interface DisplayOutput {
  output_type: 'display_data';
  data: Record<string, unknown>;
  metadata: object;
}

export type Output = StreamOutput | DisplayOutput;

export interface Cell {
  cell_type: 'code' | 'markdown' | 'raw';
  source: Text;
  metadata?: { tags?: string[] };
  execution_count?: number | null;
  outputs?: Output[];
}

export interface Notebook {
  cells: Cell[];
}

export function textOf(text: Text): string {
  return Array.isArray(text) ? text.join('') : text;
}

/** By its tag, or by its first line, since a tag is easily forgotten. */
export function isSolution(cell: Cell): boolean {
  return cell.metadata?.tags?.includes('solution') || /^\s*\/\/ Solution\b/.test(textOf(cell.source));
}

export function isExercise(cell: Cell): boolean {
  return cell.metadata?.tags?.includes('exercise') ?? false;
}

/** What the cell wrote to `stdout` or to `stderr`, piece by piece. */
export function printed(outputs: readonly Output[], stream: string): string[] {
  return outputs.flatMap((output) =>
    output.output_type === 'stream' && output.name === stream ? textOf(output.text) : [],
  );
}

export function readNotebook(path: string): Notebook {
  try {
    const notebook = JSON.parse(new TextDecoder().decode(readFileSync(path))) as Notebook;
    if (!Array.isArray(notebook.cells)) throw new Error('it has no "cells"');
    return notebook;
  } catch (error) {
    throw new UserError(`${path} is not a readable notebook: ${messageOf(error)}`);
  }
}

export function notebookText(notebook: Notebook): string {
  return `${JSON.stringify(notebook, null, 1)}\n`;
}

export function writeNotebook(path: string, notebook: Notebook): Promise<void> {
  return writeAtomically(path, notebookText(notebook));
}

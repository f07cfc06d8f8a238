/** The ways into tslab's own modules, for mending them before the kernel starts. */
import { createRequire } from 'node:module';
import type { Converter } from 'tslab/dist/converter';
import type { Node } from 'typescript';

export const load = createRequire(require.resolve('tslab'));
export const ts = load('@tslab/typescript-for-tslab') as typeof import('typescript');

/** Replaces some methods of the object that checks and compiles cells. */
export function amendConverter(amend: (converter: Converter) => Partial<Converter>): void {
  const converters = load('./converter') as typeof import('tslab/dist/converter');
  const { createConverter } = converters;
  converters.createConverter = (options) => {
    const converter = createConverter(options);
    return { ...converter, ...amend(converter) };
  };
}

/** The code with the texts put in that `insertionsAt` asks for, at each node of its syntax tree. */
export function withInsertions(code: string, insertionsAt: (node: Node) => [place: number, text: string][]): string {
  const insertions: [number, string][] = [];
  const visit = (node: Node): void => {
    insertions.push(...insertionsAt(node));
    ts.forEachChild(node, visit);
  };
  visit(ts.createSourceFile('cell.ts', code, ts.ScriptTarget.Latest, true));
  return insertions
    .sort(([a], [b]) => b - a)
    .reduce((result, [place, text]) => result.slice(0, place) + text + result.slice(place), code);
}

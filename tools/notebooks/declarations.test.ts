import { relative } from 'node:path';
import { expect, test } from 'vitest';
import { packagePath } from '../../src/io/paths';
import { ts } from './tslab';

/** Each line under a `@ts-expect-error` would pass if its type had decayed to `any`. */
const CELL = `
import type { Study } from './dist/src';
import './dist/src/figures';
declare const study: Study;
const steps: number = study.training.steps;
const path: string = study.corpora.sentences.path;
// @ts-expect-error
const wrong: string = study.training.steps;
// @ts-expect-error
study.tabels;`;

// tslab hides the errors of a .d.ts file, so what its compiler cannot read would lose its type in a cell unnoticed.
test("the public types hold in tslab's older TypeScript, under its options", () => {
  const options = {
    module: ts.ModuleKind.ESNext,
    moduleResolution: ts.ModuleResolutionKind.Node10,
    esModuleInterop: true,
    target: ts.ScriptTarget.ES2022,
    lib: ['lib.es2022.d.ts'],
    types: ['node'],
  };
  const host = ts.createCompilerHost(options);
  const { readFile } = host;
  host.readFile = (path) => (path.endsWith('/a cell.ts') ? CELL : readFile(path));
  const program = ts.createProgram([packagePath('a cell.ts')], options, host);
  const own = program.getSourceFiles().filter(({ fileName }) => !fileName.includes('/node_modules/'));
  const faults = own
    .flatMap((file) => [...program.getSyntacticDiagnostics(file), ...program.getSemanticDiagnostics(file)])
    .map(
      ({ file, messageText }) =>
        `${relative('.', file.fileName)}: ${ts.flattenDiagnosticMessageText(messageText, ' ')}`,
    );
  expect(own.length).toBeGreaterThan(20);
  expect(faults).toEqual([]);
});

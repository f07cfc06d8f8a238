/** Starts tslab 1.0.22's kernel on the connection file that is given, with two of its faults mended. */
import { createRequire } from 'node:module';
import type { Node } from 'typescript';

const load = createRequire(require.resolve('tslab'));

/**
 * tslab does not await what it publishes. zeromq defers one send in 513, and throws on any that follows at once, so a
 * cell with much output fails or hangs. With a timeout of 0 no send is deferred.
 */
function publishWithoutDelay(): void {
  const zeromq = load('zeromq') as typeof import('zeromq');
  zeromq.Publisher = class extends zeromq.Publisher {
    constructor() {
      super({ sendTimeout: 0, sendHighWaterMark: 0 });
    }
  };
}

/** tslab finds an earlier cell's variable in `{ photo: photo }`, but not in `{ photo }`. */
function spellOutShorthands(): void {
  const ts = load('@tslab/typescript-for-tslab') as typeof import('typescript');
  const converters = load('./converter') as typeof import('tslab/dist/converter');
  const spelledOut = (code: string): string => {
    let [result, copied] = ['', 0];
    const visit = (node: Node): void => {
      if (ts.isShorthandPropertyAssignment(node)) {
        result += `${code.slice(copied, node.name.end)}: ${node.name.text}`;
        copied = node.name.end;
      }
      ts.forEachChild(node, visit);
    };
    visit(ts.createSourceFile('cell.ts', code, ts.ScriptTarget.Latest));
    return result + code.slice(copied);
  };
  const { createConverter } = converters;
  converters.createConverter = (options) => {
    const converter = createConverter(options);
    return { ...converter, convert: (declarations, code) => converter.convert(declarations, spelledOut(code)) };
  };
}

publishWithoutDelay();
spellOutShorthands();
const { startKernel } = load('./main') as typeof import('tslab/dist/main');
startKernel({ configPath: process.argv[2], enableFindLocal: false });

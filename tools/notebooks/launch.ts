/**
 * Starts tslab's kernel on the connection file that is given. tslab does not await what it publishes, and zeromq
 * defers one send in 513 and throws on any that follows at once, so a cell with much output would fail or hang. With
 * a timeout of 0 no send is deferred.
 */
import { createRequire } from 'node:module';

const load = createRequire(require.resolve('tslab'));
const zeromq = load('zeromq') as typeof import('zeromq');
const { startKernel } = load('./main') as typeof import('tslab/dist/main');

zeromq.Publisher = class extends zeromq.Publisher {
  constructor() {
    super({ sendTimeout: 0, sendHighWaterMark: 0 });
  }
};

startKernel({ configPath: process.argv[2], enableFindLocal: false });

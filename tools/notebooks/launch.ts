/** Starts tslab 1.0.22's kernel on the connection file that is given, with its faults mended. */
import { endWithParent } from './lifeline';
import { stopCleanly } from './stopping';
import { amendConverter, load, ts, withInsertions } from './tslab';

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

/** tslab reads requests while its sockets are still being bound. A reply then throws, and the kernel never answers again. */
function bindBeforeListening(): void {
  type Server = { connInfo: { transport: string; ip: string } };
  const { ZmqServer } = load('./jupyter') as typeof import('tslab/dist/jupyter');
  Object.assign(ZmqServer.prototype, {
    bindSocket(this: Server, socket: import('zeromq').Socket, port: number): void {
      socket.bindSync(`${this.connInfo.transport}://${this.connInfo.ip}:${port}`);
    },
  });
}

/** tslab finds an earlier cell's variable in `{ photo: photo }`, but not in `{ photo }`. */
function spellOutShorthands(): void {
  const spelledOut = (code: string): string =>
    withInsertions(code, (node) =>
      ts.isShorthandPropertyAssignment(node) ? [[node.name.end, `: ${node.name.text}`]] : [],
    );
  amendConverter(({ convert }) => ({ convert: (declarations, code) => convert(declarations, spelledOut(code)) }));
}

endWithParent();
publishWithoutDelay();
spellOutShorthands();
stopCleanly();
bindBeforeListening();
const { startKernel } = load('./main') as typeof import('tslab/dist/main');
startKernel({ configPath: process.argv[2], enableFindLocal: false });

/** A small client of the Jupyter messaging protocol (5.3), enough to run cells on tslab with no Python. */
import { type ChildProcess, spawn } from 'node:child_process';
import { createHmac, randomUUID } from 'node:crypto';
import { EventEmitter, on, once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Dealer, Subscriber } from 'zeromq';
import { UserError } from '../../src/io/errors';
import { packagePath } from '../../src/io/paths';
import type { DisplayOutput, Output } from './ipynb';

/** The command that starts the kernel, to be followed by the path of its connection file. */
export const KERNEL_COMMAND = [process.execPath, packagePath('dist', 'tools', 'notebooks', 'launch.js')];

const HOST = '127.0.0.1';
const DELIMITER = '<IDS|MSG>';

interface Message {
  type: string;
  /** The id of the request that it answers. */
  request: string;
  content: {
    status?: string;
    execution_state?: string;
    name?: string;
    text?: string;
    data?: Record<string, unknown>;
    transient?: { display_id?: string };
  };
}

export class Kernel {
  private readonly key = randomUUID();
  private readonly folder = mkdtempSync(join(tmpdir(), 'guided-captioning-kernel-'));
  private readonly shell = new Dealer({ linger: 0, sendTimeout: 0, sendHighWaterMark: 0 });
  private readonly iopub = new Subscriber({ linger: 0, receiveHighWaterMark: 0 });
  private readonly inbox = new EventEmitter();
  private readonly displays = new Map<string, DisplayOutput>();
  private readonly ended = new AbortController();
  private readonly child: ChildProcess;

  private constructor(ports: number[], cwd: string, env: NodeJS.ProcessEnv) {
    const [shell_port, iopub_port, control_port, stdin_port, hb_port] = ports;
    const connection = {
      transport: 'tcp',
      ip: HOST,
      key: this.key,
      shell_port,
      iopub_port,
      control_port,
      stdin_port,
      hb_port,
    };
    const file = join(this.folder, 'connection.json');
    writeFileSync(file, JSON.stringify(connection));
    const [command, ...args] = KERNEL_COMMAND;
    this.child = spawn(command, [...args, file], { cwd, env: { ...process.env, ...env }, stdio: ['ignore', 2, 2] });
    this.child.on('exit', (code, signal) =>
      this.ended.abort(new UserError(`The kernel died (${signal ?? `exit status ${code}`}).`)),
    );
    process.on('exit', this.close);
    this.shell.connect(`tcp://${HOST}:${shell_port}`);
    this.iopub.connect(`tcp://${HOST}:${iopub_port}`);
    this.iopub.subscribe();
    for (const socket of [this.shell, this.iopub]) void this.listen(socket);
  }

  /** Starts a kernel whose cells import from `cwd`, with `env` added to this process's environment. */
  static async start(cwd: string, env: NodeJS.ProcessEnv = {}): Promise<Kernel> {
    const kernel = new Kernel(await freePorts(5), cwd, env);
    // A subscriber misses all that is published before it joins, so knock until a status comes through.
    const knocking = setInterval(() => kernel.send('kernel_info_request', {}), 250);
    try {
      for await (const { type } of kernel.messages()) if (type === 'status') break;
      return kernel;
    } catch (error) {
      kernel.close();
      throw error;
    } finally {
      clearInterval(knocking);
    }
  }

  /** Runs one cell. tslab reports a failure in the reply's status, with the cause in the `stderr` stream. */
  async execute(code: string, onMessage?: (message: Message) => void): Promise<{ ok: boolean; outputs: Output[] }> {
    const outputs: Output[] = [];
    const request = this.send('execute_request', { code });
    let status: string | undefined;
    let idle = false;
    for await (const message of this.messages()) {
      if (message.request !== request) continue;
      onMessage?.(message);
      this.collect(message, outputs);
      if (message.type === 'execute_reply') status = message.content.status;
      idle ||= message.content.execution_state === 'idle';
      if (status && idle) break;
    }
    return { ok: status === 'ok', outputs };
  }

  /** Does what JupyterLab's stop button does. */
  interrupt(): void {
    this.child.kill('SIGINT');
  }

  readonly close = (): void => {
    process.off('exit', this.close);
    this.child.kill();
    this.shell.close();
    this.iopub.close();
    rmSync(this.folder, { recursive: true, force: true });
  };

  private collect({ type, content }: Message, outputs: Output[]): void {
    const { name = '', text = '', data = {} } = content;
    const id = content.transient?.display_id;
    const last = outputs.at(-1);
    if (type === 'stream') {
      if (last?.output_type === 'stream' && last.name === name) last.text += text;
      else outputs.push({ output_type: 'stream', name, text });
    } else if (type === 'display_data') {
      const output: DisplayOutput = { output_type: 'display_data', data, metadata: {} };
      outputs.push(output);
      if (id) this.displays.set(id, output);
    } else if (type === 'update_display_data' && id) {
      const output = this.displays.get(id);
      if (output) output.data = data;
    }
  }

  private async *messages(): AsyncIterable<Message> {
    const { signal } = this.ended;
    try {
      for await (const [message] of on(this.inbox, 'message', { signal })) yield message;
    } catch (error) {
      throw signal.aborted ? signal.reason : error;
    }
  }

  private async listen(socket: Dealer | Subscriber): Promise<void> {
    for await (const frames of socket) {
      const parts = frames.map(String);
      const [header, parent, , content] = parts.slice(parts.indexOf(DELIMITER) + 2).map((part) => JSON.parse(part));
      this.inbox.emit('message', { type: header.msg_type, request: parent.msg_id, content });
    }
  }

  /** Does not wait, so that the caller listens before the reply can come. */
  private send(type: string, content: object): string {
    const header = { msg_id: randomUUID(), msg_type: type, session: 'runner', username: '', version: '5.3' };
    const parts = [header, {}, {}, content].map((part) => JSON.stringify(part));
    void this.shell.send([DELIMITER, createHmac('sha256', this.key).update(parts.join('')).digest('hex'), ...parts]);
    return header.msg_id;
  }
}

async function freePorts(count: number): Promise<number[]> {
  const servers = Array.from({ length: count }, () => createServer().listen(0, HOST));
  await Promise.all(servers.map((server) => once(server, 'listening')));
  const ports = servers.map((server) => (server.address() as AddressInfo).port);
  await Promise.all(servers.map((server) => once(server.close(), 'close')));
  return ports;
}

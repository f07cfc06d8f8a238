/** The command line as users run it: the compiled program, in a process of its own. */
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { onTestFinished } from 'vitest';
import { packagePath } from '../../src/io/paths';

const MAIN = packagePath('dist', 'apps', 'cli', 'main.js');

export function cli(...args: string[]): Promise<{ status: number; stdout: string; stderr: string }> {
  return new Promise((resolve) =>
    execFile(process.execPath, [MAIN, ...args], (error, stdout, stderr) =>
      resolve({ status: error ? Number(error.code) : 0, stdout, stderr }),
    ),
  );
}

export async function cliJson(...args: string[]) {
  const { status, stdout, stderr } = await cli(...args, '--json');
  if (status !== 0) throw new Error(stderr);
  return JSON.parse(stdout);
}

/** Starts a command that serves a page. It is killed when the test ends, if not before. */
export async function server(port: number | string, ...args: string[]) {
  const child = spawn(process.execPath, [MAIN, ...args, '--port', String(port), '--json'], {
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  const ended = once(child, 'exit');
  const kill = () => (child.kill('SIGKILL'), ended);
  onTestFinished(() => void kill());
  const [output] = await Promise.race([once(child.stdout, 'data'), ended]);
  return { url: JSON.parse(output).url as string, kill, signal: (name) => child.kill(name) };
}

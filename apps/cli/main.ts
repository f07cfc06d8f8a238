#!/usr/bin/env node
import { Command } from 'commander';
import { messageOf, UserError } from '../../src/io/errors';
import { note } from './output';

const COMMANDS = [
  'caption',
  'suggest',
  'demo',
  'score',
  'stats',
  'extract',
  'train',
  'evaluate',
  'study',
  'rate',
  'prepare',
  'models',
  'doctor',
];

/** Only the command that was asked for is loaded, so that `score` and `stats` never wait for TensorFlow. */
async function main(): Promise<void> {
  const program = new Command('guided-captioning').description(
    'A photo and a guide in, a caption about the guide out.',
  );
  const asked = COMMANDS.filter((name) => name === process.argv[2]);
  for (const name of asked.length > 0 ? asked : COMMANDS) {
    // eslint-disable-next-line @typescript-eslint/no-require-imports
    const { define } = require(`./commands/${name}`) as { define: (command: Command) => void };
    define(program.command(name).option('--json', 'print the result as JSON, and nothing else'));
  }
  await program.parseAsync();
}

// A reader such as `head` may stop before the output ends.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') throw error;
});

main().catch((error: unknown) => {
  // A refusal by the operating system, such as a full disk, names its own path and cause.
  const explained = error instanceof UserError || (error instanceof Error && 'syscall' in error);
  note(explained || !(error instanceof Error) ? `error: ${messageOf(error)}` : String(error.stack));
  process.exitCode = 1;
});

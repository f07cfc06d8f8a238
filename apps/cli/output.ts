/** Progress and warnings go to standard error, so that standard output holds results alone. */
export function note(message: string): void {
  process.stderr.write(`${message}\n`);
}

/** Prints a command's result: as JSON with `--json`, else as the text that `describe` gives. */
export function printResult(result: unknown, json: boolean | undefined, describe: () => string): void {
  process.stdout.write(`${json ? JSON.stringify(result, null, 2) : describe()}\n`);
}

/** Rows of cells as aligned columns of text. */
export function columns(rows: string[][]): string {
  const widths: number[] = [];
  for (const row of rows) row.forEach((cell, index) => (widths[index] = Math.max(widths[index] ?? 0, cell.length)));
  return rows
    .map((row) =>
      row
        .map((cell, index) => cell.padEnd(widths[index]))
        .join('  ')
        .trimEnd(),
    )
    .join('\n');
}

import { randomUUID } from 'node:crypto';
import { appendFileSync, closeSync, mkdirSync, openSync, readSync, rmSync } from 'node:fs';
import { explainFullDisk } from './atomic';
import { fingerprint } from './fingerprint';
import { cachePath } from './paths';

const ROWS_PER_WRITE = 2000;

const openFiles = new FinalizationRegistry<number>(closeSync);

/**
 * A list of JSON values that stays on disk, at 8 bytes of memory a row. Its file has no name, so none is left behind,
 * and it is closed once nothing refers to the list.
 */
export class RowFile<Row> {
  /** Of all the rows, in order. */
  fingerprint = '';
  private readonly file: number;
  private readonly starts = [0];

  private constructor() {
    const path = cachePath(`rows-${randomUUID()}`); // Not in the system's temporary folder, which may be memory.
    mkdirSync(cachePath(), { recursive: true });
    this.file = openSync(path, 'a+');
    rmSync(path);
    openFiles.register(this, this.file);
  }

  static async from<Row>(rows: Iterable<Row> | AsyncIterable<Row>): Promise<RowFile<Row>> {
    const list = new RowFile<Row>();
    const pending: Buffer[] = [];
    try {
      for await (const row of rows)
        if (pending.push(Buffer.from(JSON.stringify(row))) === ROWS_PER_WRITE) list.append(pending.splice(0));
      list.append(pending);
    } catch (error) {
      throw explainFullDisk(cachePath(), error);
    }
    return list;
  }

  get length(): number {
    return this.starts.length - 1;
  }

  at(index: number): Row {
    const bytes = Buffer.allocUnsafe(this.starts[index + 1] - this.starts[index]);
    readSync(this.file, bytes, 0, bytes.length, this.starts[index]);
    return JSON.parse(bytes.toString()) as Row;
  }

  *[Symbol.iterator](): Generator<Row> {
    for (let index = 0; index < this.length; index++) yield this.at(index);
  }

  private append(rows: Buffer[]): void {
    const bytes = Buffer.concat(rows);
    appendFileSync(this.file, bytes);
    for (const { length } of rows) this.starts.push(this.starts[this.length] + length);
    this.fingerprint = fingerprint([this.fingerprint, fingerprint(bytes)]);
  }
}

import { createReadStream } from 'node:fs';
import { pipeline, type Readable } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { UserError } from './errors';

/** In characters. The longest real lines, those of bottom-up features, have about a million. */
export const MAX_LINE_LENGTH = 16_000_000;

export interface Line {
  /** Counted from 1, as an editor does. */
  line: number;
  text: string;
}

const LINE_BREAK = /\r\n|\r|\n/;
const NOT_TEXT =
  'this is not UTF-8 text. Save it as "CSV UTF-8", or name its encoding, as in --encoding windows-1252. ' +
  'Unpack an archive first, and export a workbook as CSV.';
const CAUSES: Record<string, string> = {
  ENOENT: 'no such file.',
  ENOTDIR: 'no such file.',
  EISDIR: 'this is a folder, where a file is needed.',
  EACCES: 'no permission to read it.',
  Z_BUF_ERROR: 'the gzip file was cut short. Copy or download it again.',
  Z_DATA_ERROR: 'this is not gzip, or it is damaged. If it is unpacked already, take .gz off its name.',
  ERR_ENCODING_INVALID_ENCODED_DATA: NOT_TEXT,
};

/** A file's text, piece by piece: Unicode, as its byte order mark says, unless `encoding` names something else. */
export async function* readText(path: string, encoding?: string): AsyncGenerator<string> {
  if (encoding !== undefined && !(await import('iconv-lite')).default.encodingExists(encoding)) {
    throw new UserError(`"${encoding}" is not a known encoding. Try windows-1252, macintosh, shift_jis or utf-16le.`);
  }
  const file: Readable = /\.gz$/i.test(path)
    ? pipeline(createReadStream(path), createGunzip(), () => {})
    : createReadStream(path);
  try {
    if (encoding !== undefined) {
      const text = (await import('iconv-lite')).default.decodeStream(encoding);
      yield* file.on('error', (error) => text.emit('error', error)).pipe(text) as AsyncIterable<string>;
      return;
    }
    let decoder: TextDecoder | undefined;
    for await (const bytes of file as AsyncIterable<Buffer>) {
      decoder ??= new TextDecoder({ fffe: 'utf-16le', feff: 'utf-16be' }[bytes.toString('hex', 0, 2)], { fatal: true });
      yield decoder.decode(bytes, { stream: true });
    }
    decoder?.decode();
  } catch (error) {
    const cause = CAUSES[(error as NodeJS.ErrnoException).code ?? ''];
    throw cause ? new UserError(`${path}: ${cause}`) : error;
  } finally {
    file.destroy();
  }
}

/** Every line of a text file, empty ones too, whether they end in LF, CRLF or CR. */
export async function* readLines(path: string, encoding?: string): AsyncGenerator<Line> {
  let [line, unfinished, afterReturn] = [0, '', false];
  for await (const piece of readText(path, encoding)) {
    if (piece === '') continue;
    const texts = piece.slice(afterReturn && piece[0] === '\n' ? 1 : 0).split(LINE_BREAK);
    afterReturn = piece.endsWith('\r');
    const withNull = texts.findIndex((text) => text.includes('\0'));
    if (withNull >= 0) throw new UserError(`${path} line ${line + withNull + 1}: ${NOT_TEXT}`);
    texts[0] = unfinished + texts[0];
    if (texts[0].length > MAX_LINE_LENGTH) {
      throw new UserError(`${path} line ${line + 1}: longer than the limit of ${MAX_LINE_LENGTH} characters.`);
    }
    unfinished = texts.pop() ?? '';
    for (const text of texts) yield { line: ++line, text };
  }
  if (unfinished !== '') yield { line: line + 1, text: unfinished };
}

/** The first `count` lines that are not blank. */
export async function firstLines(path: string, count: number, encoding?: string): Promise<Line[]> {
  const lines: Line[] = [];
  for await (const line of readLines(path, encoding)) {
    if (line.text.trim() !== '' && lines.push(line) === count) break;
  }
  return lines;
}

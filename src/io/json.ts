import { messageOf, UserError } from './errors';
import { readText } from './lines';

/** In characters: what may be held in memory at once, be it one item of a stream or a file that is read whole. */
const MAX_JSON_LENGTH = 128_000_000;

export type JsonObject = Record<string, unknown>;

export const isObject = (value: unknown): value is JsonObject =>
  typeof value === 'object' && value !== null && !Array.isArray(value);
export const objectOf = (value: unknown): JsonObject => (isObject(value) ? value : {});
export const listOf = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);
/** A string, or a number as text; else empty. Ids come as either. */
export const textOf = (value: unknown): string =>
  typeof value === 'string' || typeof value === 'number' ? String(value) : '';

/** `JSON.parse`, but a number that it would round stays text: a long id keeps its digits. */
export function parseJson(text: string): unknown {
  if (!/[:[,]\s*-?\d(\d{15}|[\d.]*e\+)/i.test(text)) return JSON.parse(text);
  const kept = (token: string): string => (Math.abs(Number(token)) > Number.MAX_SAFE_INTEGER ? `"${token}"` : token);
  return JSON.parse(text.replace(/"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[-+.\de]*/gi, kept));
}

/** An item of the list that a file is, a member of the object that it is, or an item of a list in that object. */
export interface JsonItem {
  /** The member's name. */
  name?: string;
  /** The item's place in its list. */
  index?: number;
  value: unknown;
}

const [QUOTE, BACKSLASH, COMMA, OPEN_LIST, CLOSE_LIST, OPEN_OBJECT, CLOSE_OBJECT] = Buffer.from('"\\,[]{}');

type Scan = { open: string; nested: number; inString: boolean; escaped: boolean };

/** Finds the brackets between items, each comma between members, as ";", and the last of a list's commas. */
function marksIn(text: string, state: Scan): [at: number, mark: string][] {
  let { open, nested, inString, escaped } = state;
  const marks: [at: number, mark: string][] = [];
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (escaped) escaped = false;
    else if (code === QUOTE) inString = !inString;
    else if (inString) escaped = code === BACKSLASH;
    else if (code === COMMA && nested === 0) {
      if (marks.at(-1)?.[1] === ',') marks.pop();
      marks.push([at, open === '{' ? ';' : ',']);
    } else if (code === OPEN_LIST || code === OPEN_OBJECT) {
      if (nested > 0 || (open !== '' && open + text[at] !== '{[')) nested++;
      else {
        marks.push([at, text[at]]);
        open += text[at];
      }
    } else if ((code === CLOSE_LIST || code === CLOSE_OBJECT) && nested-- === 0) {
      marks.push([at, open === '' ? 'stray' : text[at]]);
      [open, nested] = [open.slice(0, -1), 0];
    }
  }
  Object.assign(state, { open, nested, inString, escaped });
  return marks;
}

/** Streams a file of any size. `JSON.parse` takes the items, several times faster than a streaming parser would. */
export async function* streamJson(path: string, encoding?: string): AsyncGenerator<JsonItem> {
  const state = { open: '', nested: 0, inString: false, escaped: false };
  let [held, last, index, name] = ['', '', 0, undefined as string | undefined];
  const itemsBetween = (marks: string, text: string): JsonItem[] => {
    if (/^([[{]|\[]|{}|][;}])$/.test(marks) && text.trim() === '') return [];
    if (/^[[,][,\]]$/.test(marks) && text.trim() !== '')
      return listOf(parseJson(`[${text}]`)).map((value) => ({ name, index: index++, value }));
    if (!/^[{;][[;}]$/.test(marks)) throw new SyntaxError();
    const [[key, value]] = Object.entries(objectOf(parseJson(`{${text}${marks[1] === '[' ? '[]' : ''}}`)));
    [name, index] = [key, 0];
    return marks[1] === '[' ? [] : [{ name, value }];
  };
  for await (const piece of readText(path, encoding)) {
    const items: JsonItem[] = [];
    let start = 0;
    try {
      for (const [at, mark] of marksIn(piece, state)) {
        items.push(...itemsBetween(last + mark, held + piece.slice(start, at)));
        [held, last, start] = ['', mark, at + 1];
      }
    } catch {
      throw await faultIn(path, encoding);
    }
    held = withinLimit(path, held + piece.slice(start));
    yield* items;
  }
  // A cut download is the usual fault of a long file, and needs no slow second reading.
  if (state.open !== '' && !/[\]}]$/.test(held.trimEnd())) throw cutShort(path);
  if (state.open !== '' || last === '' || held.trim() !== '') throw await faultIn(path, encoding);
}

/** A JSON file that fits in memory. Its shape is for the caller to check. */
export async function readJson(path: string, encoding?: string, parse = JSON.parse): Promise<unknown> {
  let text = '';
  for await (const piece of readText(path, encoding)) text = withinLimit(path, text + piece);
  try {
    return parse(text);
  } catch {
    throw text.trim() === '' ? new UserError(`${path}: the file holds no JSON value.`) : await faultIn(path, encoding);
  }
}

function withinLimit(path: string, text: string): string {
  if (text.length <= MAX_JSON_LENGTH) return text;
  throw new UserError(`${path}: a value is over the limit of ${MAX_JSON_LENGTH} characters. Save it as JSON Lines.`);
}

const cutShort = (path: string): UserError =>
  new UserError(`${path}: the file ends in the middle of its JSON. It was cut short: copy or download it again.`);

/** `JSON.parse` cannot say where in a file its fault is; the streaming parser can. */
async function faultIn(path: string, encoding?: string): Promise<UserError> {
  const { JSONParser } = await import('@streamparser/json');
  const parser = new JSONParser({ paths: [], keepStack: false });
  let [offset, start, line, column] = [0, 0, 1, 1];
  [parser.onValue, parser.onToken] = [() => undefined, (token) => (offset = token.offset)];
  const pass = (bytes: Buffer): void => {
    const lines = bytes.toString().split('\n');
    [line, start] = [line + lines.length - 1, start + bytes.length];
    column = (lines.length > 1 ? 1 : column) + lines[lines.length - 1].length;
  };
  for await (const piece of readText(path, encoding)) {
    try {
      parser.write(piece);
      pass(Buffer.from(piece));
    } catch (error) {
      // A stray character is no token, so only the message says where it is, in bytes of UTF-8.
      const position = Number(/absolute position "(\d+)"/.exec(messageOf(error))?.[1] ?? offset);
      pass(Buffer.from(piece).subarray(0, Math.max(0, position - start)));
      const cause = messageOf(error).replace(/ (at (chunk )?position|in state) .*/s, '');
      return new UserError(`${path} line ${line}, near column ${column}: not valid JSON (${cause}).`);
    }
  }
  return parser.isEnded ? new UserError(`${path}: this should be a JSON list or object.`) : cutShort(path);
}

import { UserError } from './errors';
import { cutShort, MAX_JSON_LENGTH, MAX_NESTING, streamJson } from './json';
import { readText } from './lines';

const [QUOTE, BACKSLASH, COMMA, OPEN_LIST, CLOSE_LIST, OPEN_OBJECT, CLOSE_OBJECT] = Buffer.from('"\\,[]{}');

interface Position {
  depth: number;
  inString: boolean;
  escaped: boolean;
}

/** Moves `position` past the text. Returns the index of its last comma between items of the outer list, or -1. */
function lastBreak(text: string, position: Position): number {
  let { depth, inString, escaped } = position;
  let found = -1;
  for (let index = 0; index < text.length && depth <= MAX_NESTING; index++) {
    const code = text.charCodeAt(index);
    if (escaped) escaped = false;
    else if (code === QUOTE) inString = !inString;
    else if (inString) escaped = code === BACKSLASH;
    else if (code === OPEN_LIST || code === OPEN_OBJECT) depth++;
    else if (code === CLOSE_LIST || code === CLOSE_OBJECT) depth--;
    else if (code === COMMA && depth === 1) found = index;
  }
  Object.assign(position, { depth, inString, escaped });
  return found;
}

/** `JSON.parse` cannot say where in the file a fault is; the streaming parser can. */
async function refuse(path: string, encoding?: string): Promise<never> {
  for await (const item of streamJson(path, ['$.*'], encoding)) void item;
  throw new UserError(`${path}: this should be a JSON list.`);
}

function itemsOf(text: string): unknown[] | undefined {
  try {
    const items: unknown = JSON.parse(text);
    return Array.isArray(items) ? items : undefined;
  } catch {
    return undefined;
  }
}

/**
 * The items of a file that is one JSON list. Runs of whole items go to `JSON.parse`, which is several times faster
 * than `streamJson`: that is minutes on Visual Genome's gigabytes.
 */
export async function* streamJsonList(path: string, encoding?: string): AsyncGenerator<unknown> {
  const position: Position = { depth: 0, inString: false, escaped: false };
  let [held, isWhole] = ['', true];
  for await (const piece of readText(path, encoding)) {
    const end = lastBreak(piece, position);
    if (position.depth > MAX_NESTING || held.length > MAX_JSON_LENGTH) return await refuse(path, encoding);
    if (end < 0) held += piece;
    else {
      const items = itemsOf(`${held}${piece.slice(0, end)}]`);
      yield* items?.length ? items : await refuse(path, encoding);
      [held, isWhole] = [`[${piece.slice(end + 1)}`, false];
    }
  }
  // A cut download is the usual fault of a long file, and needs no slow second reading.
  if (position.depth > 0 && !isWhole && !held.trimEnd().endsWith(']')) throw cutShort(path);
  const items = itemsOf(held);
  yield* items && (isWhole || items.length > 0) ? items : await refuse(path, encoding);
}

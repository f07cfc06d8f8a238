import { JSONParser, TokenType } from '@streamparser/json';
import { messageOf, UserError } from './errors';
import { readText } from './lines';

/** Visual Genome, the deepest format, has 8 levels. */
export const MAX_NESTING = 64;
/** In characters: what may be held in memory at once, be it one item of a stream or a file that is read whole. */
export const MAX_JSON_LENGTH = 128_000_000;

export type JsonObject = Record<string, unknown>;

export function isObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

export interface JsonItem {
  /** The key of the list that holds the item; undefined if that list is the whole file. */
  list?: string;
  /** The item's index in its list, or its name in its object. */
  key: string | number;
  value: unknown;
}

/** Streams the values that `paths` select, such as `$.*` or `$.images.*`, from a file of any size. */
export async function* streamJson(path: string, paths: string[], encoding?: string): AsyncGenerator<JsonItem> {
  const parser = new JSONParser({ paths, keepStack: false });
  const items: JsonItem[] = [];
  let [depth, offset, held, isBlank] = [0, 0, 0, true];
  parser.onValue = ({ value, key, stack }) => {
    items.push({ list: stack[1]?.key?.toString(), key: key ?? 0, value });
    held = 0;
  };
  const { LEFT_BRACE, LEFT_BRACKET, RIGHT_BRACE, RIGHT_BRACKET } = TokenType; // Each use of the import runs a getter.
  parser.onToken = (parsed) => {
    offset = parsed.offset;
    if (parsed.token === RIGHT_BRACE || parsed.token === RIGHT_BRACKET) depth--;
    else if (parsed.token === LEFT_BRACE || parsed.token === LEFT_BRACKET) depth++;
    if (depth > MAX_NESTING) throw new UserError(`nested deeper than the limit of ${MAX_NESTING} levels`);
  };
  for await (const piece of readText(path, encoding)) {
    try {
      held += piece.length;
      isBlank &&= piece.trim() === '';
      if (held > MAX_JSON_LENGTH) throw new UserError(`a value is over the limit of ${MAX_JSON_LENGTH} characters`);
      parser.write(piece);
    } catch (error) {
      const cause = error instanceof UserError ? error.message : `not valid JSON (${withoutParserState(error)})`;
      // A stray character is no token, so only the message says where it is.
      const position = Number(/absolute position "(\d+)"/.exec(messageOf(error))?.[1] ?? offset);
      throw new UserError(`${path} ${await placeOf(path, position, encoding)}: ${cause}.`);
    }
    yield* items.splice(0);
  }
  if (isBlank) throw new UserError(`${path}: the file holds no JSON value.`);
  try {
    if (!parser.isEnded) parser.end();
  } catch {
    throw cutShort(path);
  }
  yield* items;
}

export function cutShort(path: string): UserError {
  return new UserError(
    `${path}: the file ends in the middle of its JSON. It was cut short: copy or download it again.`,
  );
}

function withoutParserState(error: unknown): string {
  return messageOf(error).replace(/ (at (chunk )?position|in state) .*/s, '');
}

/** The parser counts bytes of UTF-8; people look for a line. */
async function placeOf(path: string, offset: number, encoding?: string): Promise<string> {
  let [line, column, left] = [1, 1, offset];
  for await (const piece of readText(path, encoding)) {
    const bytes = Buffer.from(piece);
    const lines = bytes.toString('utf8', 0, left).split('\n');
    line += lines.length - 1;
    column = (lines.length > 1 ? 1 : column) + lines[lines.length - 1].length;
    left -= bytes.length;
    if (left <= 0) break;
  }
  return `line ${line}, near column ${column}`;
}

/** A JSON file that fits in memory. Its shape is for the caller to check. */
export async function readJson(path: string, encoding?: string): Promise<unknown> {
  let whole: unknown;
  for await (const { value } of streamJson(path, ['$'], encoding)) whole = value;
  return whole;
}

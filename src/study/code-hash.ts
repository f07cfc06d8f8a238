import { readdirSync, readFileSync } from 'node:fs';
import { extname, join } from 'node:path';
import tokensOf from 'js-tokens';
import { fingerprint } from '../io/fingerprint';

/** A hash of JavaScript that comments, spacing and trailing commas leave as it is. */
export function hashOfCode(code: string): string {
  const tokens = [...tokensOf(code.replaceAll('\r\n', '\n'))].filter(({ type }) => !/Comment|Space|Line/.test(type));
  const isTrailing = (at: number): boolean => tokens[at].value === ',' && /^[)\]}]$/.test(tokens[at + 1]?.value);
  return fingerprint(tokens.flatMap(({ value }, at) => (isTrailing(at) ? [] : value)));
}

const root = join(__dirname, '..');
const files = readdirSync(root, { recursive: true, encoding: 'utf8' }).map((file) => file.replaceAll('\\', '/'));

function hashOfFiles(names: RegExp): string {
  const own = files.filter((file) => extname(file) === extname(__filename) && names.test(file.replace(/\.\w+$/, '')));
  return fingerprint(own.sort().map((file) => hashOfCode(readFileSync(join(root, file), 'utf8'))));
}

/**
 * The code that decides what a run learns and what its model writes. It is read as this file loads, so that an edit
 * during a run is not taken for the code that ran.
 */
export const CODE_HASH = hashOfFiles(
  /^(core|tensor)\/(?!backend|self-critical)[\w-]+$|^text\/(vocabulary|holding)$|^io\/random$/,
);

/** For a row that starts from a stored model, which may be a pretrained one, or go on to a second stage. */
export const STORED_CODE_HASH = fingerprint([CODE_HASH, hashOfFiles(/^pretrained\/[\w-]+$|^core\/self-critical$/)]);

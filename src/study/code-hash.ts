import { readdirSync, readFileSync } from 'node:fs';
import { extname, join } from 'node:path';
import { fingerprint } from '../io/fingerprint';

/** The files that decide what a run learns and what its model writes. Those that only find a backend do not. */
const DECIDING =
  /^(core|pretrained|tensor)\/(?!backend|native)[\w-]+\.\w+$|^text\/(vocabulary|holding)\.\w+$|^io\/random\.\w+$/;

const root = join(__dirname, '..');
const files = readdirSync(root, { recursive: true, encoding: 'utf8' }).filter(
  (file) => extname(file) === extname(__filename) && DECIDING.test(file.replaceAll('\\', '/')),
);

/** Read as this code loads, so that an edit during a run is not taken for the code that ran. */
export const CODE_HASH = fingerprint(files.sort().map((file) => readFileSync(join(root, file), 'utf8')));

/** Files of pretrained models: from the user's folder, from Python's Hugging Face cache, or from the hub. */
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { download } from './download';
import { UserError } from './errors';
import { type Access, fetchBytes } from './http';
import { cachePath, userCachePath } from './paths';
import { encodeHeader, parseHeader } from './safetensors';

export interface HubFile {
  model: string;
  revision: string;
  file: string;
  /** Of the file as we save it. */
  sha256: string;
  /** Download only the safetensors whose names start with this. They must lie side by side in the file. */
  prefix?: string;
}

/** Where the command `models` puts the file in a user's folder. The whole file, under its own name, serves too. */
export function placeIn(folder: string, { model, file, prefix = '' }: HubFile): string {
  return join(folder, model, prefix + file);
}

const isSet = (name: string): boolean => /^(1|true|yes|on)$/i.test(process.env[name] ?? '');
const pythonHome = (): string => process.env.HF_HOME || userCachePath('huggingface');

/** HF_TOKEN, or else the token that `hf auth login` saved. */
function hubAccess(): Access {
  const saved = process.env.HF_TOKEN_PATH || join(pythonHome(), 'token');
  const token = (process.env.HF_TOKEN || (existsSync(saved) ? readFileSync(saved, 'utf8') : '')).replace(/\s/g, '');
  return token && !isSet('HF_HUB_DISABLE_IMPLICIT_TOKEN') ? { authorization: `Bearer ${token}` } : {};
}

function candidates(wanted: HubFile): string[] {
  const { model, revision, file, prefix = '' } = wanted;
  const { GUIDED_CAPTIONING_MODELS: own, HF_HUB_CACHE } = process.env;
  const python = HF_HUB_CACHE || join(pythonHome(), 'hub');
  return [
    ...(own ? [placeIn(own, wanted), join(own, model, file)] : []),
    join(python, `models--${model.replace('/', '--')}`, 'snapshots', revision, file),
    cachePath('models', model, revision, prefix + file),
  ];
}

/** Where the file is on this machine, if it is. */
export function findHubFile(wanted: HubFile): string | undefined {
  return candidates(wanted).find((path) => existsSync(path));
}

/** A smaller safetensors file, cut from a remote one by range requests, without its first `from` bytes. */
async function* fetchTensors(url: string, access: Access, prefix: string, from: number): AsyncGenerator<Uint8Array> {
  const length = Number((await buffer(fetchBytes(url, access, 0, 8))).readBigUInt64LE());
  const { entries } = parseHeader('the answer', await buffer(fetchBytes(url, access, 8, 8 + length)));
  const kept = [...entries]
    .filter(([name]) => name.startsWith(prefix))
    .map(([name, entry]) => ({ name, ...entry, bytes: entry.end - entry.start }))
    .sort((a, b) => a.start - b.start);
  if (kept.length === 0) throw new UserError(`it has no tensors named ${prefix}…`);
  const header = encodeHeader(kept, {});
  const [start, end] = [kept[0].start + Math.max(0, from - header.length), kept[kept.length - 1].end];
  yield header.subarray(from);
  if (start < end) yield* fetchBytes(url, access, start, end);
}

/** The file's path, after downloading it if need be. */
export async function hubFile(wanted: HubFile): Promise<string> {
  const found = findHubFile(wanted);
  if (found) return found;
  const { model, revision, file, sha256, prefix } = wanted;
  const name = `${file} of the model ${model}`;
  const advice = `To supply it yourself, save it as FOLDER/${model}/${file} and set GUIDED_CAPTIONING_MODELS=FOLDER.`;
  if (isSet('HF_HUB_OFFLINE'))
    throw new UserError(`${name} is not on this machine, and HF_HUB_OFFLINE is set. ${advice}`);
  const endpoint = (process.env.HF_ENDPOINT || 'https://huggingface.co').replace(/\/$/, '');
  const url = `${endpoint}/${model}/resolve/${revision}/${file}`;
  const path = candidates(wanted).at(-1) as string;
  await download(path, {
    name,
    advice,
    sha256,
    content: (from) => (prefix ? fetchTensors(url, hubAccess(), prefix, from) : fetchBytes(url, hubAccess(), from)),
  });
  return path;
}

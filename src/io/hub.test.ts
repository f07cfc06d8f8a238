import { createHash } from 'node:crypto';
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { UserError } from './errors';
import { hubFile } from './hub';
import { encodeHeader, openSafetensors, readTensor } from './safetensors';

function safetensors(tensors) {
  const described = Object.keys(tensors).map((name) => ({ name, dtype: 'F32', shape: [2], bytes: 8 }));
  return Buffer.concat([
    encodeHeader(described, {}),
    Buffer.from(Float32Array.from(Object.values(tensors).flat()).buffer),
  ]);
}

const sha256 = (bytes) => createHash('sha256').update(bytes).digest('hex');
const WHOLE = safetensors({ 'text.a': [1, 2], 'vision.a': [3, 4], 'vision.b': [5, 6], scale: [7, 8] });
const FILE = { model: 'maker/net', revision: 'r1', file: 'model.safetensors', sha256: sha256(WHOLE) };
const HALF = { ...FILE, prefix: 'vision.', sha256: sha256(safetensors({ 'vision.a': [3, 4], 'vision.b': [5, 6] })) };

function serve(request, response, bytes = WHOLE) {
  const range = /bytes=(\d+)-(\d+)/.exec(request.headers.range ?? '');
  response.writeHead(range ? 206 : 200).end(range ? bytes.subarray(+range[1], +range[2] + 1) : bytes);
}

function breakOff(_, response) {
  response.writeHead(200, { 'content-length': WHOLE.length }).write(WHOLE.subarray(0, 40), () => response.destroy());
}

let folder, server, answer, requests;

beforeEach(async () => {
  [folder, answer, requests] = [mkdtempSync(join(tmpdir(), 'hub test ')), serve, []];
  server = createServer((request, response) => (requests.push(request.url), answer(request, response)));
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  vi.stubEnv('HF_ENDPOINT', `http://127.0.0.1:${server.address().port}/`);
  vi.stubEnv('HF_HOME', join(folder, 'python'));
  vi.stubEnv('GUIDED_CAPTIONING_CACHE', join(folder, 'cache'));
  for (const name of ['no_proxy', 'NO_PROXY']) vi.stubEnv(name, '127.0.0.1');
  for (const name of ['HF_HUB_CACHE', 'HF_HUB_OFFLINE', 'GUIDED_CAPTIONING_MODELS']) vi.stubEnv(name, '');
  vi.spyOn(process.stderr, 'write').mockReturnValue(true);
});

afterEach(() => {
  server.close().closeAllConnections();
  vi.unstubAllEnvs();
  vi.restoreAllMocks();
  rmSync(folder, { recursive: true });
});

async function expectRefusal(wanted, cause) {
  const error = await hubFile(wanted).catch((error) => error);
  expect(error).toBeInstanceOf(UserError);
  expect(error.message).toMatch(cause);
  expect(error.message).toMatch(/model maker\/net.*FOLDER\/maker\/net\/model.safetensors.*GUIDED_CAPTIONING_MODELS/);
  expect(readdirSync(folder, { recursive: true, withFileTypes: true }).filter((each) => each.isFile())).toEqual([]);
}

test('a file is downloaded once, through a redirect', async () => {
  answer = (request, response) =>
    request.url === '/blob' ? serve(request, response) : response.writeHead(302, { location: '/blob' }).end();
  expect(readFileSync(await hubFile(FILE))).toEqual(WHOLE);
  await hubFile(FILE);
  expect(requests).toEqual(['/maker/net/resolve/r1/model.safetensors', '/blob']);
});

test('only the half that is needed is downloaded', async () => {
  const file = openSafetensors(await hubFile(HALF));
  expect([...file.entries.keys()]).toEqual(['vision.a', 'vision.b']);
  expect([...readTensor(file, 'vision.b').values]).toEqual([5, 6]);
});

test('a download that breaks off is tried again', async () => {
  answer = (request, response) => (requests.length === 1 ? breakOff : serve)(request, response);
  expect(readFileSync(await hubFile(FILE))).toEqual(WHOLE);
});

const other = safetensors({ 'vision.a': [3, 4], 'vision.b': [5, 9] });

test.each([
  ['is not found', FILE, (_, response) => response.writeHead(404).end('no'), /answered 404/],
  ['always breaks off', FILE, breakOff, /broke off/],
  ['gets no answer', FILE, (_, response) => response.destroy(), /did not answer/],
  ['has another checksum', FILE, (request, response) => serve(request, response, other), /SHA-256 is/],
  ['has a half with another checksum', HALF, (request, response) => serve(request, response, other), /SHA-256 is/],
  ['lacks the half', HALF, (request, response) => serve(request, response, safetensors({ a: [1, 2] })), /no tensors/],
  [
    'is cut short on the server',
    HALF,
    (request, response) => serve(request, response, WHOLE.subarray(0, 40)),
    /not JSON/,
  ],
  ['comes without ranges', HALF, (_, response) => response.end(WHOLE), /not served in ranges/],
])('a download that %s names the model and the way round, and leaves no file', async (_, wanted, fault, cause) => {
  answer = fault;
  await expectRefusal(wanted, cause);
});

test('HF_HUB_OFFLINE makes no request', async () => {
  vi.stubEnv('HF_HUB_OFFLINE', '1');
  await expectRefusal(FILE, /HF_HUB_OFFLINE/);
  expect(requests).toEqual([]);
});

test.each(['own/maker/net', 'python/hub/models--maker--net/snapshots/r1'])('a copy in %s is used', async (place) => {
  const path = join(folder, place, 'model.safetensors');
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, WHOLE);
  vi.stubEnv('GUIDED_CAPTIONING_MODELS', join(folder, 'own'));
  expect(await hubFile(HALF)).toBe(path);
  expect(requests).toEqual([]);
});

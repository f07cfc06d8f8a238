import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { beforeEach, expect, test, vi } from 'vitest';
import { UserError } from './errors';
import { hubFile } from './hub';
import { encodeHeader, openSafetensors, readTensor } from './safetensors';
import { emptyHome, listen, sendRange, sha256 } from './server.fixture';

const waits = vi.hoisted(() => []);
vi.mock('node:timers/promises', () => ({
  setTimeout: (milliseconds) => (waits.push(milliseconds), new Promise((resolve) => setTimeout(resolve, 5))),
}));

function safetensors(tensors) {
  const described = Object.keys(tensors).map((name) => ({ name, dtype: 'F32', shape: [2], bytes: 8 }));
  return Buffer.concat([
    encodeHeader(described, {}),
    Buffer.from(Float32Array.from(Object.values(tensors).flat()).buffer),
  ]);
}

const WHOLE = safetensors({ 'text.a': [1, 2], 'vision.a': [3, 4], 'vision.b': [5, 6], scale: [7, 8] });
const FILE = { model: 'maker/net', revision: 'r1', file: 'model.safetensors', sha256: sha256(WHOLE) };
const HALF = { ...FILE, prefix: 'vision.', sha256: sha256(safetensors({ 'vision.a': [3, 4], 'vision.b': [5, 6] })) };

const serve = (request, response) => sendRange(request, response, WHOLE);
const refuse = (status, headers?) => (_, response) => response.writeHead(status, headers).end();

let folder, answer, requests;

beforeEach(async () => {
  [folder, answer, waits.length] = [emptyHome(), serve, 0];
  const hub = await listen((request, response) => answer(request, response));
  requests = hub.requests;
  vi.stubEnv('HF_ENDPOINT', `${hub.origin}/`);
});

function save(place, content) {
  mkdirSync(dirname(join(folder, place)), { recursive: true });
  writeFileSync(join(folder, place), content);
  return join(folder, place);
}

async function expectRefusal(wanted, cause) {
  const error = await hubFile(wanted).catch((error) => error);
  expect(error).toBeInstanceOf(UserError);
  expect(error.message).toMatch(cause);
  expect(error.message).toMatch(/model maker\/net.*FOLDER\/maker\/net\/model.safetensors.*GUIDED_CAPTIONING_MODELS/);
  expect(readdirSync(folder, { recursive: true }).filter((name) => name.endsWith('.safetensors'))).toEqual([]);
}

test('a file that many want at once is downloaded once, through a redirect', async () => {
  answer = (request, response) =>
    (request.url === '/blob' ? serve : refuse(302, { location: '/blob' }))(request, response);
  for (const path of await Promise.all([FILE, FILE, FILE].map(hubFile))) expect(readFileSync(path)).toEqual(WHOLE);
  await hubFile(FILE);
  expect(requests.map(({ url }) => url)).toEqual(['/maker/net/resolve/r1/model.safetensors', '/blob']);
});

test.each([
  ['knows', serve],
  ['does not know', (_, response) => response.end(WHOLE)],
])('only the half that is needed is kept, from a server that %s ranges', async (_, server) => {
  answer = server;
  const file = openSafetensors(await hubFile(HALF));
  expect([...file.entries.keys()]).toEqual(['vision.a', 'vision.b']);
  expect([...readTensor(file, 'vision.b').values]).toEqual([5, 6]);
});

test('a download goes on where it broke off, however often it does', async () => {
  answer = (request, response) => sendRange(request, response, WHOLE, 40);
  expect(readFileSync(await hubFile(FILE))).toEqual(WHOLE);
  expect(requests.slice(0, 3).map(({ headers }) => headers.range)).toEqual([undefined, 'bytes=40-', 'bytes=80-']);
  expect(requests.length).toBeGreaterThan(6);
});

test('a half goes on where it broke off', async () => {
  answer = (request, response) => sendRange(request, response, WHOLE, requests.length === 3 ? 5 : Infinity);
  await hubFile(HALF);
  const [first, second] = [2, 5].map((index) => parseInt(requests[index].headers.range.slice(6)));
  expect(second - first).toBe(5);
});

test('a later run goes on where an earlier one gave up', async () => {
  answer = (request, response) => (requests.length > 1 ? response.destroy() : sendRange(request, response, WHOLE, 40));
  await expectRefusal(FILE, /did not answer/);
  [answer, requests.length] = [serve, 0];
  expect(readFileSync(await hubFile(FILE))).toEqual(WHOLE);
  expect(requests.map(({ headers }) => headers.range)).toEqual(['bytes=40-']);
});

test.each([
  ['is whole', WHOLE, 1],
  ['is damaged', Buffer.alloc(40), 2],
])('a part left by an earlier run that %s gives the right file', async (_, part, count) => {
  save('.cache/guided-captioning/models/maker/net/r1/model.safetensors.download/part', part);
  expect(readFileSync(await hubFile(FILE))).toEqual(WHOLE);
  expect(requests).toHaveLength(count);
});

test.each([
  [429, { 'retry-after': '120' }, 120],
  [503, { 'retry-after': 'Sun, 03 Jan 2027 00:01:00 GMT' }, 60],
  [429, { ratelimit: '"resolvers";r=0;t=55' }, 55],
  [429, {}, 10],
])('after %i with %j it waits %i s', async (status, headers, seconds) => {
  vi.spyOn(Date, 'now').mockReturnValue(Date.parse('2027-01-03T00:00:00Z'));
  answer = (request, response) => (requests.length === 1 ? refuse(status, headers) : serve)(request, response);
  expect(readFileSync(await hubFile(FILE))).toEqual(WHOLE);
  expect(waits).toEqual([1000 * seconds]);
});

test.each([
  ['HF_TOKEN', () => vi.stubEnv('HF_TOKEN', 'hf_mock')],
  ['a saved token', () => save('.cache/huggingface/token', 'hf_mock\r\n')],
])('%s goes to the hub, and not to where it redirects', async (_, give) => {
  give();
  const store = await listen(serve);
  answer = refuse(302, { location: `${store.origin}/blob?signature=1` });
  await hubFile(HALF);
  expect(requests.map(({ headers }) => headers.authorization)).toEqual(Array(3).fill('Bearer hf_mock'));
  expect(store.requests.map(({ headers }) => headers.authorization)).toEqual(Array(3).fill(undefined));
});

const sending = (bytes) => (request, response) => sendRange(request, response, bytes);
const other = safetensors({ 'vision.a': [3, 4], 'vision.b': [5, 9] });

test.each([
  ['is not found', FILE, refuse(404), /answered 404/, 1],
  ['is refused for a day', FILE, refuse(429, { 'retry-after': '86400' }), /asks to wait 86400 s/, 1],
  ['meets a broken server', FILE, refuse(500), /answered 500/, 5],
  ['has another checksum', FILE, sending(other), /SHA-256 is/, 2],
  ['has a half with another checksum', HALF, sending(other), /SHA-256 is/, 6],
  ['lacks the half', HALF, sending(safetensors({ a: [1, 2] })), /no tensors/, 2],
  ['is cut short on the server', HALF, sending(WHOLE.subarray(0, 40)), /not JSON/, 2],
])('a download that %s names the model and the way round', async (_, wanted, fault, cause, count) => {
  answer = fault;
  await expectRefusal(wanted, cause);
  expect(requests).toHaveLength(count);
});

test('HF_HUB_OFFLINE makes no request', async () => {
  vi.stubEnv('HF_HUB_OFFLINE', '1');
  await expectRefusal(FILE, /HF_HUB_OFFLINE/);
  expect(requests).toEqual([]);
});

test.each([
  ['GUIDED_CAPTIONING_MODELS', 'maker/net'],
  ['HF_HOME', 'hub/models--maker--net/snapshots/r1'],
  ['XDG_CACHE_HOME', 'huggingface/hub/models--maker--net/snapshots/r1'],
])('a copy under %s is used', async (variable, place) => {
  const path = save(`set/${place}/model.safetensors`, WHOLE);
  vi.stubEnv(variable, join(folder, 'set'));
  expect(await hubFile(HALF)).toBe(path);
  expect(requests).toEqual([]);
});

import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import AdmZip from 'adm-zip';
import { beforeEach, expect, test, vi } from 'vitest';
import { emptyHome, listen, sha256 } from '../../io/server.fixture';
import { linkLine, NEEDED } from './build';
import { chooseCard, fetchCuda, systemToolkit, useToolkit } from './cuda';
import { makeOnce } from './make-once';
import { FILES, HEADERS } from './wheels.fixture';

let home;
beforeEach(() => void (home = emptyHome()));

function save(place, content = '') {
  mkdirSync(dirname(join(home, place)), { recursive: true });
  writeFileSync(join(home, place), content, { mode: 0o755 });
}

test.each(['darwin', 'linux'])("on %s the link line names the wheel's libraries, and all are unpacked", (platform) => {
  const libraries = FILES[platform].filter((name) => /\.(dylib|so)\b/.test(name));
  const line = linkLine(platform);
  const linked = line.filter((word) => word.startsWith('tensorflow/'));
  expect(linked).toEqual(libraries.filter((name) => name.startsWith('tensorflow/')).sort());
  expect([...FILES[platform], ...HEADERS].filter((name) => NEEDED.test(name))).toEqual([...libraries, ...HEADERS]);
  expect(line).toContain(`-Wl,-rpath,${platform === 'darwin' ? '@loader_path' : '$ORIGIN'}/${dirname(linked[0])}`);
});

test("macOS's link line has nothing of glibc's or GNU's, and leaves Node's functions open", () => {
  expect(linkLine('darwin').join(' ')).toContain('-undefined dynamic_lookup');
  expect(linkLine('darwin').join(' ')).not.toMatch(/--wrap|additions/);
});

test('a folder is made once, whole, and with the mode of any new folder', async () => {
  const folder = join(home, 'built');
  await expect(makeOnce(folder, () => Promise.reject(new Error('no compiler')))).rejects.toThrow('no compiler');
  expect(existsSync(folder)).toBe(false);
  const fill = vi.fn(async (draft) => writeFileSync(join(draft, 'binding'), ''));
  await Promise.all([makeOnce(folder, fill), makeOnce(folder, fill)]);
  expect(fill).toHaveBeenCalledOnce();
  expect(readdirSync(home, { recursive: true })).toEqual(['built', 'built/binding']);
  mkdirSync(join(home, 'plain'));
  expect(statSync(folder).mode).toBe(statSync(join(home, 'plain')).mode);
});

const [HOPPER, BLACKWELL] = ['GPU-h, NVIDIA H100 PCIe, 9.0, 550.54.15', 'GPU-b, NVIDIA RTX 5090, 12.0, 570.86'];

function withCards(...cards) {
  save('bin/nvidia-smi', `#!/bin/sh\n${cards.map((card) => `echo '${card}'`).join('\n')}\n`);
  vi.stubEnv('PATH', join(home, 'bin'));
}

test.each([
  [undefined, 'GPU-h'],
  ['3,1', '3'],
])('with CUDA_VISIBLE_DEVICES=%s one card stays visible: %s', (visible, left) => {
  withCards(BLACKWELL, HOPPER);
  vi.stubEnv('CUDA_VISIBLE_DEVICES', visible);
  chooseCard();
  expect(process.env.CUDA_VISIBLE_DEVICES).toBe(left);
});

test.each([
  [BLACKWELL, /RTX 5090 has 12.0/],
  ['GPU-a, NVIDIA A100, 8.0, 515.65.01', /driver is version 515.65.01/],
])('%s is refused with the reason', (card, reason) => {
  withCards(card);
  expect(chooseCard).toThrow(reason);
});

test.each([
  ['CUDA_HOME', 'cuda 12'],
  ['PATH', 'cuda 12/bin'],
  ['LD_LIBRARY_PATH', 'cuda 12/lib64'],
  ['LD_LIBRARY_PATH', 'cuda 12/targets/x86_64-linux/lib'],
])("a module's libdevice is found by %s=%s, and named to TensorFlow", (variable, place) => {
  for (const file of ['bin/ptxas', 'nvvm/libdevice/libdevice.10.bc']) save(`cuda 12/${file}`);
  for (const name of ['PATH', 'TF_FORCE_GPU_ALLOW_GROWTH']) vi.stubEnv(name, undefined);
  vi.stubEnv(variable, join(home, place));
  vi.stubEnv('XLA_FLAGS', '--other');
  useToolkit(systemToolkit());
  expect(process.env.XLA_FLAGS).toBe(`--other --xla_gpu_cuda_data_dir="${home}/cuda 12"`);
  expect(process.env.TF_FORCE_GPU_ALLOW_GROWTH).toBe('true');
});

test("NVIDIA's wheels are unpacked beside TensorFlow's folder, with a compiler that can be run", async () => {
  const kept = ['cuda_nvcc/bin/ptxas', 'cuda_nvcc/nvvm/libdevice/libdevice.10.bc', 'cuda_nvrtc/lib/libnvrtc.so.12'];
  const archive = new AdmZip();
  for (const name of [...kept, 'cuda_nvcc/include/a.h']) archive.addFile(`nvidia/${name}`, '#!/bin/sh\necho compiled');
  const zip = archive.toBuffer();
  const wheel = { file: 'nvidia_all-1-py3-none-any.whl', megabytes: 1, sha256: sha256(zip) };
  const index = await listen(({ url }, response) => response.end(url.endsWith('/') ? `<a href="${wheel.file}">` : zip));
  vi.stubEnv('PIP_INDEX_URL', index.origin);
  vi.stubEnv('PYTHON', join(home, 'absent'));
  save(`.cache/guided-captioning/native/${wheel.file}`, 'a copy that was cut short');
  const toolkit = await fetchCuda(join(home, 'build'), [wheel]);
  expect(execFileSync(join(toolkit, 'bin', 'ptxas'), { encoding: 'utf8' })).toBe('compiled\n');
  for (const file of [...kept, 'nvrtc/lib/libnvrtc.so.12'])
    expect(readFileSync(join(home, 'build', 'nvidia', file), 'utf8')).toContain('compiled');
  expect(readdirSync(toolkit)).toEqual(['bin', 'nvvm']);
});

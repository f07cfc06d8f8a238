/** The Python wheels that hold TensorFlow's C library and CUDA's libraries. None of these libraries needs Python. */
import { createWriteStream, existsSync } from 'node:fs';
import { mkdir, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { promisify } from 'node:util';
import type { Entry, Options, ZipFile } from 'yauzl';
import { download, sha256Of } from '../../io/download';
import { fetchWheel } from '../../io/package-index';
import { cachePath } from '../../io/paths';

export interface Wheel {
  file: string;
  megabytes: number;
  sha256: string;
}

/** By Node's names for the platform and the processor, and the device. */
export const TENSORFLOW: Record<string, Wheel | undefined> = {
  'linux-x64-cpu': {
    file: 'tensorflow_cpu-2.18.0-cp311-cp311-manylinux_2_17_x86_64.manylinux2014_x86_64.whl',
    megabytes: 230,
    sha256: '089e71746960ea581dca53401f84b3b99c8537313e337a9e5dbf97036a936f7e',
  },
  'linux-x64-gpu': {
    file: 'tensorflow-2.18.0-cp311-cp311-manylinux_2_17_x86_64.manylinux2014_x86_64.whl',
    megabytes: 615,
    sha256: '70b8dd70fa3600bfce66ab529eebb804e1f9d7c863d2f71bc8fe9fc7a1ec3976',
  },
  'linux-arm64-cpu': {
    file: 'tensorflow-2.18.0-cp311-cp311-manylinux_2_17_aarch64.manylinux2014_aarch64.whl',
    megabytes: 232,
    sha256: '85f1e7369af6d329b117b52e86093cd1e0458dd5404bf5b665853f873dd00b48',
  },
  'darwin-arm64-cpu': {
    file: 'tensorflow-2.18.0-cp311-cp311-macosx_12_0_arm64.whl',
    megabytes: 239,
    sha256: '453cb60638a02fd26316fb36c8cbcf1569d33671f17c658ca0cf2b4626f851e7',
  },
};

/** What `tensorflow[and-cuda]==2.18.0` pins. */
export const CUDA: Wheel[] = (
  [
    ['nvidia_cublas_cu12-12.5.3.2', 363, 'ca070ad70e9fa6654084575d01bd001f30cc4665e33d4bb9fc8e0f321caa034b'],
    ['nvidia_cuda_cupti_cu12-12.5.82', 14, 'bde77a5feb66752ec61db2adfe47f56b941842825b4c7e2068aff27c9d107953'],
    ['nvidia_cuda_nvcc_cu12-12.5.82', 22, 'b03e545b8e8c3ce7ebcd7fc44063180ff52ff01d064ece2127ed90a04ef12cd0'],
    ['nvidia_cuda_nvrtc_cu12-12.5.82', 25, '3dbd97b0104b4bfbc3c4f8c79cd2496307c89c43c29a9f83125f1d76296ff3fd'],
    ['nvidia_cuda_runtime_cu12-12.5.82', 1, '3e79a060e126df40fd3a068f3f787eb000fa51b251ec6cd97d09579632687115'],
    ['nvidia_cudnn_cu12-9.3.0.75', 577, '9ad9c6929ebb5295eb4a1728024666d1c88283373e265a0c5c883e6f9d5cd76d'],
    ['nvidia_cufft_cu12-11.2.3.61', 193, '9a6e8df162585750f61983a638104a48c756aa13f9f48e19ab079b38e3c828b8'],
    ['nvidia_curand_cu12-10.3.6.82', 56, '2823fb27de4e44dbb22394a6adf53aa6e1b013aca0f8c22867d1cfae58405536'],
    ['nvidia_cusolver_cu12-11.6.3.83', 130, '93cfafacde4428b71778eeb092ec615a02a3d05404da1bcf91c53e3fa1bce42b'],
    ['nvidia_cusparse_cu12-12.5.1.3', 218, '016df8e993c437e8301e62739f01775cba988fd5253cd4c64173f8e8d2f8e752'],
    ['nvidia_nccl_cu12-2.21.5', 189, '8579076d30a8c24988834445f8d633c697d42397e92ffc3f63fa26766d25e0a0'],
    ['nvidia_nvjitlink_cu12-12.5.82', 21, 'f9b37bc5c8cf7509665cb6ada5aaa0ce65618f2332b7d3e78e9790511f111212'],
  ] as const
).map(([name, megabytes, sha256]) => ({ file: `${name}-py3-none-manylinux2014_x86_64.whl`, megabytes, sha256 }));

/** The wheel's path in the cache, after downloading it if it is absent or damaged. */
export async function cachedWheel({ file, megabytes, sha256 }: Wheel): Promise<string> {
  const path = cachePath('native', file);
  if (existsSync(path)) {
    if ((await sha256Of(path)) === sha256) return path;
    process.stderr.write(`${path} is damaged.\n`);
    await rm(path);
  }
  const advice = `Set PIP_INDEX_URL to an index that has it, or save it as ${path}.`;
  await download(path, {
    name: `${file} (${megabytes} MB)`,
    advice,
    sha256,
    content: (from) => fetchWheel(file, from),
  });
  return path;
}

/** Unpacks the files whose paths match, at the same paths below `top`: the libraries find each other by them. */
export async function unpack(wheel: string, wanted: RegExp, folder: string, top = ''): Promise<void> {
  const { open } = await import('yauzl');
  const zip = await promisify<string, Options, ZipFile>(open)(wheel, { autoClose: false });
  try {
    const entries: Entry[] = [];
    await new Promise((resolve, reject) =>
      zip
        .on('entry', (entry: Entry) => entries.push(entry))
        .on('end', resolve)
        .on('error', reject),
    );
    for (const entry of entries.filter(({ fileName }) => wanted.test(fileName))) {
      const path = join(folder, entry.fileName.slice(top.length));
      await mkdir(dirname(path), { recursive: true });
      const content = await new Promise<NodeJS.ReadableStream>((resolve, reject) =>
        zip.openReadStream(entry, (error, stream) => (error ? reject(error) : resolve(stream))),
      );
      await pipeline(content, createWriteStream(path, { mode: entry.fileName.includes('/bin/') ? 0o777 : 0o666 }));
    }
  } finally {
    zip.close();
  }
}

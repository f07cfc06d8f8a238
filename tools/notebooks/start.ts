/** `npm start` */
import { pathToFileURL } from 'node:url';
import { packagePath } from '../../src/io/paths';
import { ready } from '../../src/tensor/backend';
import { runScript } from '../script';
import { findNotebooks, runNotebooks } from './runner';

runScript(async () => {
  const backend = (await ready()).name;
  process.env.GUIDED_CAPTIONING_BACKEND = backend; // Spares the kernel a second search.
  const study = backend === 'native' ? 'scenes' : 'scenes-smoke';
  if (backend !== 'native') console.error('On WebAssembly the training is cut to a few steps, so it learns nothing.');
  console.error('Captioning two photos, then training and scoring a small captioner on drawn scenes.');
  const options = { study, out: packagePath('report'), solutions: false };
  const report = await runNotebooks(findNotebooks(['01-guided-captioning']), options);
  console.log(`Open the report in a browser: ${pathToFileURL(report)}`);
});

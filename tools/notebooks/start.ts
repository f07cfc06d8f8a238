/** `npm start` */
import { pathToFileURL } from 'node:url';
import { packagePath } from '../../src/io/paths';
import { runScript } from '../script';
import { findNotebooks, runNotebooks } from './runner';

runScript(async () => {
  console.error('Training three small captioners on drawn scenes: guide only (T), picture only (G), and both (T+G).');
  const options = { study: 'scenes', out: packagePath('report'), solutions: false };
  const report = await runNotebooks(findNotebooks(['01-guided-captioning']), options);
  console.log(`Open the report in a browser: ${pathToFileURL(report)}`);
});

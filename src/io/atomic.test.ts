import { spawnSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { mkdtempSync, readdirSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { sweepPartials, writeAtomically } from './atomic';

test("dead writers' partial files are swept, and neither a live writer's nor the user's", async () => {
  const folder = mkdtempSync(join(tmpdir(), 'atomic test '));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const leave = (name, daysOld) => {
    const seconds = Date.now() / 1000 - daysOld * 24 * 3600;
    writeFileSync(join(folder, name), '', { flag: 'a' });
    utimesSync(join(folder, name), seconds, seconds);
    return name;
  };
  async function* content() {
    yield 'half';
    const [live] = readdirSync(folder);
    const elsewhere = () => `b.${'0'.repeat(16)}-${process.pid}.${randomUUID()}.partial`;
    const kept = [leave(live, 3), leave(elsewhere(), 0.5), leave('thesis.partial', 3)];
    leave(live.replace(`-${process.pid}.`, `-${spawnSync(process.execPath, ['-v']).pid}.`), 0);
    leave(elsewhere(), 2);
    leave(`release-1.${randomUUID()}.partial`, 2);
    await sweepPartials(folder);
    expect(readdirSync(folder).sort()).toEqual(kept.sort());
  }
  await writeAtomically(join(folder, 'a'), content());
  expect(readdirSync(folder)).toContain('a');
});

test('the first write to a folder sweeps it', async () => {
  const folder = mkdtempSync(join(tmpdir(), 'atomic test '));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const dead = join(folder, `a.${randomUUID()}.partial`);
  writeFileSync(dead, '');
  utimesSync(dead, 0, 0);
  await writeAtomically(join(folder, 'b'), 'whole');
  expect(readdirSync(folder)).toEqual(['b']);
});

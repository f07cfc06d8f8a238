/** Ends this process once the one that started it is gone, even if that one was killed and could tell nobody. */
import { Worker, workerData } from 'node:worker_threads';

const POLL_MS = 500;
const GRACE_MS = 3000;

/** Also ends with any of the `others`. A thread keeps the watch, since a busy cell may never yield. */
export function endWithParent(...others: number[]): void {
  new Worker(__filename, { workerData: { lifeline: [process.ppid, ...others] }, execArgv: [] }).unref();
}

function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as { code?: string }).code === 'EPERM';
  }
}

function watch(pids: number[]): void {
  const timer = setInterval(() => {
    // An orphan gets a new parent at once, while the old one may linger as a zombie. Windows keeps the old number.
    if (process.ppid === pids[0] && pids.every(isAlive)) return;
    clearInterval(timer);
    process.kill(process.pid, 'SIGTERM');
    setTimeout(() => process.kill(process.pid, 'SIGKILL'), GRACE_MS);
  }, POLL_MS);
}

if (workerData?.lifeline) watch(workerData.lifeline);

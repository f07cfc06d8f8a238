/** A fault in what the user gave us. Its message says where, what, and what to do; it is shown without a stack. */
export class UserError extends Error {
  override name = 'UserError';
}

/** A stored file that is no longer as it was written. A caller that can make the file again catches this. */
export class DamagedFile extends UserError {
  constructor(
    readonly path: string,
    readonly fault: string,
    advice = 'Copy or make the file again.',
  ) {
    super(`${path} cannot be read: ${fault}. ${advice}`);
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

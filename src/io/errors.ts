/** A fault in what the user gave us. Its message says where, what, and what to do; it is shown without a stack. */
export class UserError extends Error {
  override name = 'UserError';
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Values from a JSON file, whose shape nothing guarantees. */
import { isObject, type JsonObject } from '../../io/json';

/** A string, or a number as text; else empty. Ids come as either. */
export function textOf(value: unknown): string {
  if (typeof value === 'number') return String(value);
  return typeof value === 'string' ? value : '';
}

export function objectOf(value: unknown): JsonObject {
  return isObject(value) ? value : {};
}

export function listOf(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}

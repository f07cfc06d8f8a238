const ENTITIES: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '"': '&quot;' };

/** Keeps text as text in an HTML element or a double-quoted attribute. */
export function escapeHtml(text: string): string {
  return text.replace(/[&<>"]/g, (character) => ENTITIES[character]);
}

/** Plotly reads tags in its labels, and decodes `&amp;`, `&lt;` and `&gt;`, but not `&quot;`. */
export function escapeLabel(text: string): string {
  return text.replace(/[&<>]/g, (character) => ENTITIES[character]);
}

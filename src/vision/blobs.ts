import { BACKGROUND, SIDE } from '../corpus/scenes/drawing';

/** A connected patch of pixels that differ from the background. */
export interface Blob {
  /** Its box, as shares of the picture's side. */
  left: number;
  top: number;
  right: number;
  bottom: number;
  /** Its median red, green and blue, from 0 to 255. */
  colour: number[];
  /** The share of each cell of a grid over its box that it fills: its shape, whatever its size. */
  outline: number[];
}

export const OUTLINE_GRID = 6;
const MIN_CONTRAST = 60;
const MIN_PIXELS = 12;

/** The blobs of a [SIDE, SIDE, 3] picture, largest first. */
export function findBlobs(pixels: Uint8Array): Blob[] {
  const unvisited = new Uint8Array(SIDE * SIDE);
  for (let at = 0; at < unvisited.length; at++) {
    const contrast =
      Math.abs(pixels[3 * at] - BACKGROUND[0]) +
      Math.abs(pixels[3 * at + 1] - BACKGROUND[1]) +
      Math.abs(pixels[3 * at + 2] - BACKGROUND[2]);
    unvisited[at] = contrast > MIN_CONTRAST ? 1 : 0;
  }
  const components: number[][] = [];
  for (let start = unvisited.indexOf(1); start >= 0; start = unvisited.indexOf(1, start)) {
    components.push(flood(unvisited, start));
  }
  return components
    .filter((members) => members.length >= MIN_PIXELS)
    .sort((a, b) => b.length - a.length)
    .map((members) => measure(members, pixels));
}

/** The pixels connected to `start`, which it clears from `unvisited`. */
function flood(unvisited: Uint8Array, start: number): number[] {
  const members: number[] = [];
  const visit = (at: number): void => {
    if (!unvisited[at]) return;
    unvisited[at] = 0;
    members.push(at);
  };
  visit(start);
  for (const at of members) {
    visit(at - SIDE);
    visit(at + SIDE);
    if (at % SIDE > 0) visit(at - 1);
    if (at % SIDE < SIDE - 1) visit(at + 1);
  }
  return members;
}

function measure(members: number[], pixels: Uint8Array): Blob {
  const xs = members.map((at) => at % SIDE);
  const ys = members.map((at) => Math.floor(at / SIDE));
  const [left, top, right, bottom] = [Math.min(...xs), Math.min(...ys), Math.max(...xs) + 1, Math.max(...ys) + 1];
  const cell = (offset: number, length: number): number => Math.floor(((offset + 0.5) * OUTLINE_GRID) / length);
  const columnWidths = new Array<number>(OUTLINE_GRID).fill(0);
  const rowHeights = new Array<number>(OUTLINE_GRID).fill(0);
  for (let x = left; x < right; x++) columnWidths[cell(x - left, right - left)]++;
  for (let y = top; y < bottom; y++) rowHeights[cell(y - top, bottom - top)]++;

  const outline = new Array<number>(OUTLINE_GRID ** 2).fill(0);
  for (let member = 0; member < members.length; member++) {
    const [row, column] = [cell(ys[member] - top, bottom - top), cell(xs[member] - left, right - left)];
    outline[row * OUTLINE_GRID + column] += 1 / (rowHeights[row] * columnWidths[column]);
  }
  const colour = [0, 1, 2].map((channel) => median(members.map((at) => pixels[3 * at + channel])));
  return { left: left / SIDE, top: top / SIDE, right: right / SIDE, bottom: bottom / SIDE, colour, outline };
}

function median(bytes: number[]): number {
  return new Uint8Array(bytes).sort()[bytes.length >> 1];
}

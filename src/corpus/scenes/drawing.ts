/** Pictures are this many pixels wide and high. */
export const SIDE = 128;
export const BACKGROUND = [250, 250, 246] as const;

/** Whether a point of the square from -1 to 1, with y pointing down, lies in the shape. */
type Outline = (x: number, y: number) => boolean;

export const SHAPES = {
  circle: (x, y) => Math.hypot(x, y) <= 1,
  square: () => true,
  triangle: (x, y) => 2 * Math.abs(x) <= y + 1,
  star: (x, y) => insideStar(x * 0.95, y * 0.9 - 0.1),
  diamond: (x, y) => Math.abs(x) + Math.abs(y) <= 1,
  cross: (x, y) => Math.min(Math.abs(x), Math.abs(y)) <= 0.3,
  ring: (x, y) => Math.hypot(x, y) <= 1 && Math.hypot(x, y) >= 0.55,
  heart: (x, y) => Math.hypot(Math.abs(x) - 0.48, y + 0.48) <= 0.52 || (y >= -0.3 && Math.abs(x) <= 0.76 * (1 - y)),
  arrow: (x, y) => (x < 0 ? Math.abs(y) <= 0.35 : Math.abs(y) <= 1 - x),
  'crescent moon': (x, y) => Math.hypot(x, y) <= 1 && Math.hypot(x - 0.6, y) >= 0.85,
} satisfies Record<string, Outline>;
export type Shape = keyof typeof SHAPES;

export const COLOURS = {
  red: [213, 45, 40],
  blue: [30, 90, 205],
  green: [40, 160, 70],
  yellow: [240, 205, 30],
  purple: [135, 55, 175],
  black: [35, 35, 40],
  pink: [245, 130, 185],
  brown: [135, 85, 40],
  grey: [140, 140, 145],
} satisfies Record<string, [number, number, number]>;
export type Colour = keyof typeof COLOURS;

/** What the training pictures hold. The other shapes and colours appear only in the `unseen` part. */
export const SEEN_SHAPES: readonly Shape[] = ['circle', 'square', 'triangle', 'star', 'diamond', 'cross'];
export const SEEN_COLOURS: readonly Colour[] = ['red', 'blue', 'green', 'yellow', 'purple', 'black'];

/** Half the width of a shape, in pixels. */
export const RADII = { small: 10, large: 17 };

export interface SceneObject {
  shape: Shape;
  colour: Colour;
  size: keyof typeof RADII;
  /** Its cell of the picture's 3 × 3 grid. */
  row: number;
  column: number;
  /** Its centre, in pixels. */
  x: number;
  y: number;
}

/** The picture as [SIDE, SIDE, 3] bytes. */
export function draw(objects: readonly SceneObject[]): Buffer {
  const pixels = Buffer.alloc(SIDE * SIDE * 3, Buffer.from(BACKGROUND));
  for (const { shape, colour, size, x, y } of objects) {
    const radius = RADII[size];
    for (let down = -radius; down < radius; down++) {
      for (let across = -radius; across < radius; across++) {
        const covered = coverage(SHAPES[shape], across / radius, down / radius, 1 / radius);
        const at = ((y + down) * SIDE + x + across) * 3;
        for (let channel = 0; channel < 3; channel++) {
          pixels[at + channel] = covered * COLOURS[colour][channel] + (1 - covered) * BACKGROUND[channel];
        }
      }
    }
  }
  return pixels;
}

/** The share of a pixel that the shape covers, from four points in it, which smooths the edges. */
function coverage(inside: Outline, left: number, top: number, pixel: number): number {
  let hits = 0;
  for (let point = 0; point < 4; point++) {
    if (inside(left + pixel * (0.25 + (point % 2) / 2), top + pixel * (0.25 + (point >> 1) / 2))) hits++;
  }
  return hits / 4;
}

/** A five-pointed star with its tips on the unit circle: fold the point into one half of one tip. */
function insideStar(x: number, y: number): boolean {
  const tip = (2 * Math.PI) / 5;
  const fromTip = Math.abs(((Math.atan2(x, -y) + 2 * Math.PI + tip / 2) % tip) - tip / 2);
  const distance = Math.hypot(x, y);
  return distance * Math.sin(fromTip) <= 0.42 * (1 - distance * Math.cos(fromTip));
}

/**
 * METEOR's aligner (Denkowski and Lavie 2014, section 2.1): a beam search along the reference for the matches that
 * cover the most words, in the fewest chunks, over the least distance. Where the alignments that the program prints
 * depart from the paper, this follows the program, and a comment says so.
 */
import type { Match, Span } from './matches';

const beamSize = 40;

export interface Alignment {
  matches: Match[];
  /** Runs of matches that are adjacent, and in the same order, in caption and reference. */
  chunks: number;
}

/** The matches of a path, the last first. Paths share what they have in common. */
interface Taken {
  match: Match;
  earlier?: Taken;
}

interface Path {
  taken?: Taken;
  coverage: number;
  /** The chunks that have ended. */
  chunks: number;
  distance: number;
  /** The last match, while its chunk may still grow. */
  open?: Match;
}

function lengthOf({ start, end }: Span): number {
  return end - start;
}

/** The program counts an inexact match's words by half, rounded down. So a lone one is kept only if it adds no chunk. */
function coverageOf({ stage, caption, reference }: Match): number {
  const weight = stage === 'exact' ? 1 : 0.5;
  return Math.floor(weight * lengthOf(caption)) + Math.floor(weight * lengthOf(reference));
}

/** For each word of one side, how many matches hold it. */
function claimsOn(side: 'caption' | 'reference', matches: Match[], length: number): number[] {
  const claims = new Array<number>(length).fill(0);
  for (const match of matches) for (let word = match[side].start; word < match[side].end; word++) claims[word]++;
  return claims;
}

function holds(values: number[], { start, end }: Span, test: (value: number) => boolean): boolean {
  for (let word = start; word < end; word++) if (!test(values[word])) return false;
  return true;
}

function isBetter(coverage: number, chunks: number, distance: number, than: Path): boolean {
  return (than.coverage - coverage || chunks - than.chunks || distance - than.distance) < 0;
}

/** Keeps the best paths, in order; of equals, the earlier. One that would not be among them is never made. */
function offer(beam: Path[], from: Path, match: Match | undefined, distance: number): void {
  const coverage = from.coverage + (match ? coverageOf(match) : 0);
  const chunks = from.chunks + Number(from.open !== undefined && from.open.caption.end !== match?.caption.start);
  if (beam.length === beamSize && !isBetter(coverage, chunks, distance, beam[beamSize - 1])) return;
  insert(beam, { taken: match ? { match, earlier: from.taken } : from.taken, coverage, chunks, distance, open: match });
}

function insert(beam: Path[], path: Path): void {
  let place = beam.length;
  for (; place > 0 && isBetter(path.coverage, path.chunks, path.distance, beam[place - 1]); place--) {
    if (place < beamSize) beam[place] = beam[place - 1];
  }
  if (place < beamSize) beam[place] = path;
}

/** Chooses among `matches`, so that each word is in at most one. */
export function align(matches: Match[], captionLength: number, referenceLength: number): Alignment {
  const startingAt = Array.from({ length: referenceLength }, (): Match[] => []);
  for (const match of matches) startingAt[match.reference.start].push(match);
  const [onCaption, onReference] = [
    claimsOn('caption', matches, captionLength),
    claimsOn('reference', matches, referenceLength),
  ];
  const isOne = (claims: number): boolean => claims === 1;
  // A word of the caption is taken if it bears the number of the path in hand.
  const takenBy = new Array<number>(captionLength).fill(0);
  let inHand = 0;
  const isFree = (path: number): boolean => path !== inHand;

  let beam: Path[] = [{ taken: undefined, coverage: 0, chunks: 0, distance: 0, open: undefined }];
  startingAt.forEach((options, position) => {
    // A match that competes with no other for any word is always kept.
    const isForced =
      options.length === 1 &&
      holds(onCaption, options[0].caption, isOne) &&
      holds(onReference, options[0].reference, isOne);
    const next: Path[] = [];
    for (const path of beam) {
      if (path.open && path.open.reference.end > position) {
        insert(next, path);
        continue;
      }
      inHand++;
      for (let link = options.length > 0 ? path.taken : undefined; link; link = link.earlier) {
        for (let word = link.match.caption.start; word < link.match.caption.end; word++) takenBy[word] = inHand;
      }
      // The program charges each way on with the distances of those tried before it.
      let distance = path.distance;
      for (const match of options) {
        if (!holds(takenBy, match.caption, isFree)) continue;
        offer(next, path, match, distance);
        distance += Math.abs(match.caption.start - match.reference.start);
      }
      if (!isForced) offer(next, path, undefined, distance);
    }
    beam = next;
  });
  const finished: Path[] = [];
  for (const path of beam) offer(finished, path, undefined, path.distance);
  const chosen: Match[] = [];
  for (let link = finished[0].taken; link; link = link.earlier) chosen.push(link.match);
  return { matches: chosen.reverse(), chunks: finished[0].chunks };
}

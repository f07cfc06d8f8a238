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

interface Path {
  matches: Match[];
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

function intersect(first: Span, second: Span): boolean {
  return first.start < second.end && second.start < first.end;
}

/** The program counts an inexact match's words by half, rounded down. So a lone one is kept only if it adds no chunk. */
function coverageOf({ stage, caption, reference }: Match): number {
  const weight = stage === 'exact' ? 1 : 0.5;
  return Math.floor(weight * lengthOf(caption)) + Math.floor(weight * lengthOf(reference));
}

/** A match that competes with no other for any word is always kept. */
function isUncontested(match: Match, all: Match[]): boolean {
  const competes = (other: Match): boolean =>
    intersect(match.caption, other.caption) || intersect(match.reference, other.reference);
  return all.every((other) => other === match || !competes(other));
}

function withMatch(path: Path, match: Match, distance: number): Path {
  const endsChunk = path.open !== undefined && path.open.caption.end !== match.caption.start;
  return {
    matches: [...path.matches, match],
    coverage: path.coverage + coverageOf(match),
    chunks: path.chunks + Number(endsChunk),
    distance,
    open: match,
  };
}

function withChunkEnded({ matches, coverage, chunks, open }: Path, distance: number): Path {
  return { matches, coverage, chunks: chunks + Number(open !== undefined), distance, open: undefined };
}

/** The ways on from one word of the reference. The program charges each with the distances of those tried before it. */
function branches(path: Path, options: Match[], mayPass: boolean): Path[] {
  const paths: Path[] = [];
  let distance = path.distance;
  for (const match of options) {
    if (path.matches.some((taken) => intersect(taken.caption, match.caption))) continue;
    paths.push(withMatch(path, match, distance));
    distance += Math.abs(match.caption.start - match.reference.start);
  }
  if (mayPass) paths.push(withChunkEnded(path, distance));
  return paths;
}

function bestFirst(first: Path, second: Path): number {
  return second.coverage - first.coverage || first.chunks - second.chunks || first.distance - second.distance;
}

/** Chooses among `matches`, so that each word is in at most one. */
export function align(matches: Match[], referenceLength: number): Alignment {
  let beam: Path[] = [{ matches: [], coverage: 0, chunks: 0, distance: 0, open: undefined }];
  for (let position = 0; position < referenceLength; position++) {
    const options = matches.filter((match) => match.reference.start === position);
    const mayPass = options.length !== 1 || !isUncontested(options[0], matches);
    const paths: Path[] = [];
    for (const path of beam.sort(bestFirst).slice(0, beamSize)) {
      if (path.open && path.open.reference.end > position) paths.push(path);
      else paths.push(...branches(path, options, mayPass));
    }
    beam = paths;
  }
  const finished = beam.sort(bestFirst).slice(0, beamSize);
  const [best] = finished.map((path) => withChunkEnded(path, path.distance)).sort(bestFirst);
  return { matches: best.matches, chunks: best.chunks };
}

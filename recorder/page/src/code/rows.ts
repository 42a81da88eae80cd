// Lays a diff out as rows.

import type { Hunk } from "../api.ts";

export const EXPAND_LINES = 20;

/** `old` and `new` are lines, from 0. In one column, a changed line has only one of them, and its `pair` is on the other side. */
export type LineRow = { kind: "same" | "changed"; old?: number; new?: number; pair?: number };
/** It comes before the hunk `index`, or at the end, and stands for `hidden` lines. */
export type GapRow = { kind: "gap"; index: number; hidden: number };
export type Row = LineRow | GapRow;

/** For each gap, how many of its lines are shown at either end. */
export type Expanded = Record<number, number>;

export function layOut(hunks: Hunk[], newLength: number, expanded: Expanded, isSplit: boolean): Row[] {
  const rows: Row[] = [];
  let [at, shift] = [0, 0];
  const same = (end: number) => {
    for (; at < end; at++) rows.push({ kind: "same", old: at + shift, new: at });
  };
  const gap = (index: number, end: number) => {
    const [wanted, isFirst, isLast] = [expanded[index] ?? 0, index === 0 && hunks.length > 0, index === hunks.length];
    same(Math.min(end, at + (isFirst ? 0 : wanted)));
    const resume = Math.max(at, end - (isLast ? 0 : wanted));
    if (resume > at || !isLast) rows.push({ kind: "gap", index, hidden: resume - at });
    at = resume;
    same(end);
  };

  for (const [index, hunk] of hunks.entries()) {
    gap(index, hunk.start);
    for (const [oldStart, oldEnd, newStart, newEnd] of hunk.runs) {
      same(newStart);
      const [removed, added] = [oldEnd - oldStart, newEnd - newStart];
      const old = (offset: number) => (offset < removed ? oldStart + offset : undefined);
      const young = (offset: number) => (offset < added ? newStart + offset : undefined);
      if (isSplit) {
        for (let it = 0; it < Math.max(removed, added); it++)
          rows.push({ kind: "changed", old: old(it), new: young(it) });
      } else {
        for (let it = 0; it < removed; it++) rows.push({ kind: "changed", old: old(it), pair: young(it) });
        for (let it = 0; it < added; it++) rows.push({ kind: "changed", new: young(it), pair: old(it) });
      }
      [at, shift] = [newEnd, oldEnd - newEnd];
    }
    same(hunk.end);
  }
  gap(hunks.length, newLength);
  return rows;
}

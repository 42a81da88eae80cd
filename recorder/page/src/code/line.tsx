// One line of a file, with its changed words marked.

import { diffWordsWithSpace } from "diff";
import { count, visible } from "../words.ts";
import type { Source, Token } from "./source.ts";

const MAX_SHOWN_LETTERS = 3000;
const MAX_COMPARED_LETTERS = 600;
/** In lines that share less, marks would only be noise. */
const LEAST_SHARED = 0.35;

type Range = [start: number, end: number];

/** The parts of `own` that are not in `other`. Both sides of a pair must get the same alignment. */
function changedWords(own: string, other: string, isOld: boolean): Range[] {
  if (own.length + other.length > 2 * MAX_COMPARED_LETTERS) return [];
  const ranges: Range[] = [];
  let [at, shared] = [0, 0];
  for (const { value, added, removed } of isOld ? diffWordsWithSpace(own, other) : diffWordsWithSpace(other, own)) {
    if (isOld ? added : removed) continue;
    if (added || removed) ranges.push([at, at + value.length]);
    else shared += value.trim().length;
    at += value.length;
  }
  return shared >= LEAST_SHARED * Math.min(own.trim().length, other.trim().length) && shared > 0 ? ranges : [];
}

/** The pieces of the tokens from `start` to `end`. */
function pieces(tokens: Token[], start: number, end: number) {
  let at = 0;
  return tokens.map(([text, style]) => {
    const piece = visible(text.slice(Math.max(start - at, 0), Math.max(end - at, 0)));
    at += text.length;
    return piece && style ? <span class={style}>{piece}</span> : piece;
  });
}

type Props = { source: Source; line: number; sign?: "added" | "removed"; counterpart?: string };

export function Line({ source, line, sign, counterpart }: Props) {
  const [text, tokens] = [source.lines[line] ?? "", source.tokens(line)];
  // A carriage return is shown only where it is what changed.
  const hidesReturn = text.endsWith("\r") && (counterpart === undefined || counterpart.endsWith("\r"));
  const length = text.length - Number(hidesReturn);
  const shown = Math.min(length, MAX_SHOWN_LETTERS);

  const ranges = counterpart === undefined ? [] : changedWords(text, counterpart, sign === "removed");
  const edges = [0, ...ranges.flat(), shown].map((edge) => Math.min(edge, shown));
  const parts = edges.slice(1).map((end, index) => {
    const part = pieces(tokens, edges[index] ?? 0, end);
    return index % 2 === 1 ? <mark>{part}</mark> : part;
  });

  return (
    <span class={`code ${sign ?? ""}`}>
      {parts}
      {length > shown && <small>… {count(length - shown, "more character")}</small>}
      {sign && source.lacksLastNewline && line === source.lines.length - 1 && <small>no newline at the end</small>}
    </span>
  );
}

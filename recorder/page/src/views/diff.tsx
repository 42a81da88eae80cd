// What one turn or step did to one file.

import { useMemo, useState } from "preact/hooks";
import type { Action, Content, Hunk, Sides } from "../api.ts";
import { Line } from "../code/line.tsx";
import { EXPAND_LINES, type Expanded, type GapRow, type LineRow, layOut } from "../code/rows.ts";
import { Source } from "../code/source.ts";
import { Empty, Propose } from "../parts/small.tsx";
import { Virtual } from "../parts/virtual.tsx";
import { count, sentence } from "../words.ts";

/** `undo` takes back the whole file, if that is on offer. */
type Props = { sides: Sides; isSplit: boolean; undo?: Action };

export function Diff(props: Props) {
  const { file, before, after, hunks } = props.sides;
  const hasImages = Boolean(before?.image || after?.image);
  const nothing = file.notes.length > 0 ? sentence(file.notes.join("; ")) : "Its lines are the same.";
  return (
    <>
      {hasImages && (
        <div class="images">
          <Picture label="Before" content={before} />
          <Picture label="After" content={after} />
        </div>
      )}
      {hunks && (hunks.length > 0 || after?.text) ? (
        <Hunks {...props} hunks={hunks} />
      ) : (
        !hasImages && <Empty title="No lines to show">{nothing}</Empty>
      )}
    </>
  );
}

export function Picture({ label, content }: { label: string; content: Content | null }) {
  return (
    <figure>
      <figcaption>
        {label} {content && <span class="faint">{count(content.size ?? 0, "byte")}</span>}
      </figcaption>
      {content?.image ? (
        <img src={content.image} alt={label} />
      ) : (
        <p class="faint">{content ? "It cannot be shown." : "There is no file."}</p>
      )}
    </figure>
  );
}

function Hunks({ sides, hunks, isSplit: wantsSplit, undo }: Props & { hunks: Hunk[] }) {
  const { file, before, after, divisible } = sides;
  const isSplit = wantsSplit && Boolean(before && after);
  const old = useMemo(() => new Source(file.from?.name ?? file.name, before?.text ?? ""), [sides]);
  const young = useMemo(() => new Source(file.name, after?.text ?? ""), [sides]);
  const [expanded, setExpanded] = useState<Expanded>({});
  const rows = useMemo(() => layOut(hunks, young.lines.length, expanded, isSplit), [sides, expanded, isSplit]);

  const gap = ({ index, hidden }: GapRow) => {
    const expand = (lines: number) => setExpanded({ ...expanded, [index]: (expanded[index] ?? 0) + lines });
    const isOffered = undo && divisible && index < hunks.length;
    return (
      <div class={hidden > 0 || isOffered ? "gap" : undefined}>
        {hidden > EXPAND_LINES && (
          <button type="button" onClick={() => expand(EXPAND_LINES)}>
            Show more
          </button>
        )}
        {hidden > 0 && (
          <button type="button" onClick={() => expand(hidden)}>
            Show {count(hidden, "unchanged line")}
          </button>
        )}
        <span class="spacer" />
        {isOffered && (
          <Propose
            label="Undo this hunk"
            action={
              hunks.length > 1 || file.from || file.notes.length > 0
                ? { ...undo, verb: "undo_hunk", hunk: hunks[index]?.runs[0] }
                : undo
            }
          />
        )}
      </div>
    );
  };

  const number = (line?: number) => <span class="number">{line === undefined ? "" : line + 1}</span>;
  const side = (row: LineRow, isOld: boolean) => {
    const [line, other] = isOld ? [row.old, row.new] : [row.new, row.old];
    if (line === undefined) return <span class="code blank" />;
    const [source, opposite] = isOld ? [old, young] : [young, old];
    if (row.kind === "same") return <Line source={source} line={line} />;
    return (
      <Line
        source={source}
        line={line}
        sign={isOld ? "removed" : "added"}
        counterpart={opposite.lines[other ?? row.pair ?? -1]}
      />
    );
  };

  const row = (index: number) => {
    const it = rows[index];
    if (!it || it.kind === "gap") return it && gap(it);
    return isSplit ? (
      <div class="row split">
        {number(it.old)}
        {side(it, true)}
        {number(it.new)}
        {side(it, false)}
      </div>
    ) : (
      <div class="row unified">
        {number(it.old)}
        {number(it.new)}
        {side(it, it.new === undefined)}
      </div>
    );
  };
  return <Virtual label="Changed lines" count={rows.length} height={20} row={row} />;
}

// Pieces that several views share.

import type { ComponentChildren } from "preact";
import { useContext } from "preact/hooks";
import type { Action, ChangeKind, Tally } from "../api.ts";
import { Live, type Loaded } from "../live.ts";
import { CHANGE_WORDS, count, sentence } from "../words.ts";

export function Lines({ added, removed }: { added: number; removed: number }) {
  return (
    <span class="lines">
      <span class="new">+{added}</span> <span class="del">−{removed}</span>
    </span>
  );
}

export function Total({ tally }: { tally: Tally }) {
  return (
    <span>
      {count(tally.files, "file")} changed <Lines {...tally} />
    </span>
  );
}

export function Badge({ change }: { change: ChangeKind }) {
  return <span class={`badge ${change}`}>{CHANGE_WORDS[change]}</span>;
}

export function Notices({ texts }: { texts: string[] }) {
  const shown = texts.slice(0, 20);
  return (
    <>
      {shown.map((text) => (
        <p class="notice" key={text}>
          {text}
        </p>
      ))}
      {texts.length > shown.length && <p class="notice">… and {texts.length - shown.length} more</p>}
    </>
  );
}

export function Empty({ title, children }: { title: string; children?: ComponentChildren }) {
  return (
    <div class="empty">
      <p class="headline">{title}</p>
      {children && <p>{children}</p>}
    </div>
  );
}

/** In place of an answer that has not come. */
export function Pending({ failure }: Loaded<unknown>) {
  return failure ? (
    <Empty title="This cannot be shown">{sentence(failure.message)}</Empty>
  ) : (
    <p class="loading">Loading…</p>
  );
}

/** A button that opens a plan. `hotkey` presses it. */
export function Propose({
  label,
  action,
  hotkey,
  primary,
}: {
  label: string;
  action: Action;
  hotkey?: string;
  primary?: boolean;
}) {
  const { propose } = useContext(Live);
  return (
    <button
      type="button"
      class={primary ? "primary" : undefined}
      aria-keyshortcuts={hotkey}
      onClick={() => propose(label, action)}
    >
      {label}
    </button>
  );
}

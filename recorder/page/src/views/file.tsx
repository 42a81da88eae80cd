// One file of a turn or a step, with a tab for each way to look at it.

import { useState } from "preact/hooks";
import type { Action, FileEntry } from "../api.ts";
import { useCall } from "../live.ts";
import { Badge, Empty, Lines, Notices, Pending, Propose } from "../parts/small.tsx";
import { link, type View } from "../route.ts";
import { Diff } from "./diff.tsx";
import { Blame, History, Version } from "./past.tsx";

const TABS: Record<View, string> = { diff: "Changes", file: "File", blame: "Blame", history: "History" };

/** There is no `entry` if the turn or step has no change to the file, or no longer has. */
type Props = { id: string; path: string; entry?: FileEntry; view: View; canUndo: boolean };

export function File({ id, path, entry, view, canUndo }: Props) {
  const [isSplit, setSplit] = useState(() => (localStorage.layout ?? (innerWidth >= 1400 ? "split" : "")) === "split");
  const file = entry ?? { key: path, name: path.split("/").at(-1) ?? "" };
  const paths = entry?.from ? [path, entry.from.key] : [path];
  const undo: Action | undefined = canUndo && entry ? { verb: "undo", id, paths } : undefined;
  const switchLayout = () => {
    localStorage.layout = isSplit ? "unified" : "split";
    setSplit(!isSplit);
  };

  return (
    <section class="file" aria-label="The chosen file">
      <div class="bar heading">
        <a class="back" href={link({ file: undefined, view: undefined })}>
          ← Files
        </a>
        {entry && <Badge change={entry.change} />}
        <h3 class="spacer">
          {entry?.from && <span class="faint">{entry.from.name} → </span>}
          {file.name}
        </h3>
        {entry?.lines && <Lines added={entry.lines[0]} removed={entry.lines[1]} />}
        {undo && <Propose label="Undo this file" action={undo} />}
      </div>
      <div class="bar tabs">
        {Object.entries(TABS).map(([name, label]) => (
          <a
            key={name}
            href={link({ file: path, view: name as View })}
            aria-current={name === view ? "page" : undefined}
          >
            {label}
          </a>
        ))}
        <span class="spacer" />
        {view === "diff" && (
          <button type="button" aria-pressed={isSplit} aria-keyshortcuts="s" onClick={switchLayout}>
            Side by side
          </button>
        )}
      </div>
      {view === "diff" && entry && (
        <FileChanges key={`${id} ${path}`} id={id} entry={entry} isSplit={isSplit} undo={undo} />
      )}
      {view === "diff" && !entry && (
        <Empty title="No change to this file is left here">Its history has all its versions.</Empty>
      )}
      {view === "file" && <Version id={id} file={file} />}
      {view === "blame" && <Blame id={id} file={file} />}
      {view === "history" && <History id={id} file={file} />}
    </section>
  );
}

function FileChanges({ id, entry, isSplit, undo }: { id: string; entry: FileEntry; isSplit: boolean; undo?: Action }) {
  const loaded = useCall("file", { id, path: entry.key, from: entry.from?.key });
  if (!loaded.value) return <Pending {...loaded} />;
  return (
    <>
      {entry.lines && <Notices texts={entry.notes} />}
      <Diff sides={loaded.value} isSplit={isSplit} undo={undo} />
    </>
  );
}

// A turn, a step or a mark: what it was, what can be done with it, and its files.

import type { Changes as Answer, FileEntry } from "../api.ts";
import { useKey } from "../keys.ts";
import { useCall } from "../live.ts";
import { Badge, Empty, Lines, Notices, Pending, Propose, Total } from "../parts/small.tsx";
import { Virtual } from "../parts/virtual.tsx";
import { link, linkToId, type Route } from "../route.ts";
import { visible } from "../words.ts";
import { File } from "./file.tsx";

const KINDS: Record<Answer["kind"], { name: string; undo?: string }> = {
  conversation: { name: "Conversation", undo: "Undo this conversation" },
  turn: { name: "Reply", undo: "Undo this reply" },
  call: { name: "Step", undo: "Undo this step" },
  external: { name: "Your edits", undo: "Undo your edits" },
  undo: { name: "Undo", undo: "Redo" },
  rewind: { name: "Rewind", undo: "Redo" },
  redo: { name: "Redo", undo: "Undo again" },
  mark: { name: "Changes since the mark" },
};

export function Changes({ id, route }: { id: string; route: Route }) {
  const loaded = useCall("changes", { id });
  const files = loaded.value?.files ?? [];
  const path = route.file ?? files[0]?.key;
  const chosen = files.findIndex((file) => file.key === path);
  const move = (by: number) => files[chosen + by] && location.assign(linkToId(id, files[chosen + by]?.key, route.view));
  useKey("n", () => move(1));
  useKey("p", () => move(-1));
  if (!loaded.value) return <Pending {...loaded} />;

  const { kind, title, total, notices, undone } = loaded.value;
  const undo = undone ? undefined : KINDS[kind].undo;
  const row = (index: number) =>
    files[index] && (
      <FileRow file={files[index]} href={linkToId(id, files[index].key, route.view)} isChosen={index === chosen} />
    );
  return (
    <>
      <div class="summary">
        <a class="back" href={link({ id: undefined, file: undefined, view: undefined })}>
          ← Timeline
        </a>
        <div class="spacer">
          <p class="faint">
            {KINDS[kind].name} {id} · <Total tally={total} />
          </p>
          <h2
            class={kind === "call" ? "command" : undefined}
            tabIndex={title.length > 100 || title.includes("\n") ? 0 : undefined}
          >
            {kind === "external" ? "Saved outside any call" : visible(title) || "No prompt was reported"}
          </h2>
        </div>
        <div class="actions">
          <Propose label="Rewind to here" action={{ verb: "rewind", id }} />
          {undo && <Propose label={undo} action={{ verb: "undo", id }} hotkey="u" primary />}
        </div>
      </div>
      <Notices texts={notices} />
      {path ? (
        <div class="panes">
          <div class="files">
            <Virtual label="Changed files" count={files.length} height={46} reveal={chosen} row={row} />
          </div>
          <File id={id} path={path} entry={files[chosen]} view={route.view ?? "diff"} canUndo={Boolean(undo)} />
        </div>
      ) : (
        <Empty title="No file has changed" />
      )}
    </>
  );
}

function FileRow({ file, href, isChosen }: { file: FileEntry; href: string; isChosen: boolean }) {
  const slash = file.name.lastIndexOf("/") + 1;
  return (
    <a class="file-row" href={href} aria-current={isChosen ? "true" : undefined} title={file.name}>
      <span class="name">{file.name.slice(slash)}</span>
      {file.lines ? <Lines added={file.lines[0]} removed={file.lines[1]} /> : <span />}
      <small>{file.name.slice(0, slash) || "./"}</small>
      {file.change !== "mod" && <Badge change={file.change} />}
    </a>
  );
}

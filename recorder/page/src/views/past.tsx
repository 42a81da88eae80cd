// A file's past: as it was, who wrote each line, and all its versions.

import { useMemo, useState } from "preact/hooks";
import type { Named } from "../api.ts";
import { Line } from "../code/line.tsx";
import { Source } from "../code/source.ts";
import { useCall } from "../live.ts";
import { Badge, Empty, Notices, Pending, Propose } from "../parts/small.tsx";
import { Virtual } from "../parts/virtual.tsx";
import { linkToId } from "../route.ts";
import { stepTitle, visible, when } from "../words.ts";
import { Picture } from "./diff.tsx";

const TURNS_AT_A_TIME = 100;

type Props = { id: string; file: Named };

export function Version({ id, file }: Props) {
  const loaded = useCall("version", { id, path: file.key });
  const source = useMemo(() => new Source(file.name, loaded.value?.content.text ?? ""), [loaded.value]);
  if (!loaded.value) return <Pending {...loaded} />;

  const { content, notices, key } = loaded.value;
  const row = (line: number) => (
    <div class="row whole">
      <span class="number">{line + 1}</span>
      <Line source={source} line={line} />
    </div>
  );
  return (
    <>
      <div class="bar">
        <span class="faint">As it was just after {id}</span>
        <span class="spacer" />
        <Propose label="Restore this version" action={{ verb: "rewind", id, paths: [key] }} />
      </div>
      <Notices texts={notices} />
      {content.image && (
        <div class="images">
          <Picture label={`After ${id}`} content={content} />
        </div>
      )}
      {content.text ? (
        <Virtual label="The file" count={source.lines.length} height={20} row={row} />
      ) : (
        !content.image && <Empty title={content.text === "" ? "It is empty" : "It is binary, or too large to show"} />
      )}
    </>
  );
}

export function Blame({ id, file }: Props) {
  const loaded = useCall("blame", { id, path: file.key });
  const lines = loaded.value?.lines ?? [];
  const source = useMemo(() => new Source(file.name, lines.map((it) => `${it.text}\n`).join("")), [loaded.value]);
  const authors = useMemo(() => new Map(loaded.value?.steps.map((step) => [step.id, step])), [loaded.value]);
  if (!loaded.value) return <Pending {...loaded} />;

  const row = (line: number) => {
    const step = lines[line]?.step;
    const [author, isFirst] = [authors.get(step ?? ""), step !== lines[line - 1]?.step];
    const name = author && (author.prompt ? visible(author.prompt) : stepTitle(author));
    return (
      <div class={`row blame ${isFirst ? "first" : ""}`}>
        <span class="author">
          {isFirst && !author && <span class="faint">Before the history</span>}
          {isFirst && author && (
            <a href={linkToId(author.id, file.key)} title={name}>
              <span class="faint">{author.turn ?? author.id}</span> {name}
            </a>
          )}
        </span>
        <span class="number">{line + 1}</span>
        <Line source={source} line={line} />
      </div>
    );
  };
  return (
    <>
      <Notices texts={loaded.value.notices} />
      <Virtual label="Each line's author" count={lines.length} height={20} row={row} />
    </>
  );
}

export function History({ file }: Props) {
  const [most, setMost] = useState(TURNS_AT_A_TIME);
  const loaded = useCall("timeline", { most, path: file.key });
  if (!loaded.value) return <Pending {...loaded} />;

  const { steps, turns, more } = loaded.value;
  const first = steps[0];
  const original = first?.changes.find((it) => it.change !== "new");
  return (
    <ol class="versions">
      {steps.toReversed().map((step) => {
        const { key, name, change } = step.changes.find((it) => it.change !== "del") ??
          step.changes[0] ?? { ...file, change: "mod" as const };
        const prompt = turns.find((turn) => turn.id === step.turn)?.prompt;
        return (
          <li key={step.id}>
            <Badge change={change} />
            <a class="spacer" href={linkToId(step.id, key)}>
              {prompt ? visible(prompt) : stepTitle(step)}
              <small>
                {step.id} · {when(step.time)} {prompt && `· ${stepTitle(step)}`} {name !== file.name && `· as ${name}`}
              </small>
            </a>
            {change !== "del" && <a href={linkToId(step.id, key, "file")}>View</a>}
            {change !== "del" && <Propose label="Restore" action={{ verb: "rewind", id: step.id, paths: [key] }} />}
          </li>
        );
      })}
      <li>
        <span class="spacer faint">{more ? "There are earlier versions." : "The history begins here."}</span>
        {more && (
          <button type="button" onClick={() => setMost(most + TURNS_AT_A_TIME)}>
            Show earlier
          </button>
        )}
        {!more && first && original && (
          <Propose
            label="Restore the original"
            action={{ verb: "rewind_before", id: first.id, paths: [original.key] }}
          />
        )}
      </li>
    </ol>
  );
}

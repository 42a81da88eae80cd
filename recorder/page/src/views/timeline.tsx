// All that has happened in a project, newest first.

import { useEffect, useState } from "preact/hooks";
import type { Timeline as Answer, Step, Turn } from "../api.ts";
import { useKey } from "../keys.ts";
import { Notices, Total } from "../parts/small.tsx";
import { linkToId } from "../route.ts";
import { stepTitle, UNDONE_WORDS, visible, when } from "../words.ts";

const STEPS_AT_FIRST = 5;

/** A reply with its steps, or one step that belongs to none. */
type Entry = { id: string; turn?: Turn; steps: Step[] };

export function entriesOf({ turns, steps }: Answer): Entry[] {
  const byId = new Map(turns.map((turn) => [turn.id, turn]));
  const entries = new Map<string, Entry>();
  for (const step of steps) {
    const id = step.turn ?? step.id;
    const entry = entries.get(id) ?? { id, turn: byId.get(id), steps: [] };
    entry.steps.push(step);
    entries.set(id, entry);
  }
  return [...entries.values()].reverse();
}

type Props = { timeline: Answer; chosen?: string; showEarlier: () => void };

export function Timeline({ timeline, chosen, showEarlier }: Props) {
  const entries = entriesOf(timeline);
  const at = entries.findIndex((entry) => entry.id === chosen || entry.steps.some((step) => step.id === chosen));
  const move = (by: number) => entries[at + by] && location.assign(linkToId(entries[at + by]?.id));
  useKey("j", () => move(1));
  useKey("k", () => move(-1));
  useEffect(() => {
    document.querySelector("nav [aria-current]")?.scrollIntoView({ block: "nearest" });
  }, [chosen]);

  let conversation = "";
  return (
    <>
      <Notices texts={timeline.notices} />
      {timeline.running.map((command) => (
        <p class="running" key={command}>
          Running: <code>{visible(command)}</code>
        </p>
      ))}
      <ol class="entries">
        {entries.map(({ id, turn, steps }) => {
          const isNew = turn && turn.session !== conversation;
          conversation = turn?.session ?? conversation;
          return (
            <li key={id}>
              {isNew && (
                <a
                  class="conversation"
                  href={linkToId(turn.session)}
                  aria-current={turn.session === chosen ? "true" : undefined}
                >
                  {visible(turn.host)} · conversation {turn.session}
                </a>
              )}
              {turn ? (
                <Reply turn={turn} steps={steps} chosen={chosen} />
              ) : (
                steps.map((step) => <StepLink key={step.id} step={step} chosen={chosen} />)
              )}
            </li>
          );
        })}
      </ol>
      {timeline.more && (
        <button type="button" class="earlier" onClick={showEarlier}>
          Show earlier
        </button>
      )}
    </>
  );
}

function Reply({ turn, steps, chosen }: { turn: Turn; steps: Step[]; chosen?: string }) {
  const [showsAll, setShowsAll] = useState(false);
  const shown = steps.filter((step, index) => showsAll || index >= steps.length - STEPS_AT_FIRST || step.id === chosen);
  return (
    <div class="reply">
      <a href={linkToId(turn.id)} aria-current={turn.id === chosen ? "true" : undefined}>
        <span class={`title prompt ${turn.undone === "yes" ? "struck" : ""}`}>
          {visible(turn.prompt) || "No prompt was reported"}
        </span>
        <small>
          {when(turn.time)} · <Total tally={turn} />{" "}
          {turn.undone !== "no" && <span class="badge">{UNDONE_WORDS[turn.undone]}</span>}
        </small>
      </a>
      {shown.length < steps.length && (
        <button type="button" onClick={() => setShowsAll(true)}>
          Show all {steps.length} steps
        </button>
      )}
      {shown.map((step) => (
        <StepLink key={step.id} step={step} chosen={chosen} />
      ))}
    </div>
  );
}

function StepLink({ step, chosen }: { step: Step; chosen?: string }) {
  const names = step.changes.map((change) => change.name).join(", ");
  const rest = step.count > step.changes.length ? ` and ${step.count - step.changes.length} more` : "";
  const facts = [!step.turn && when(step.time), step.later && "later", step.exit && `exit ${step.exit}`, names + rest];
  return (
    <a class={`step ${step.kind}`} href={linkToId(step.id)} aria-current={step.id === chosen ? "true" : undefined}>
      <span class={`title ${step.undone === "yes" ? "struck" : ""}`}>{stepTitle(step)}</span>
      <small>{facts.filter(Boolean).join(" · ")}</small>
      {step.repository.slice(0, 3).map((deed) => (
        <small class="git" key={deed}>
          git: {deed}
        </small>
      ))}
      {step.gaps.map((gap) => (
        <small class="warning" key={gap}>
          {gap}
        </small>
      ))}
    </a>
  );
}

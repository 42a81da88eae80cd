// Shows what an action would do, and does exactly that or nothing.

import { useContext, useEffect, useRef, useState } from "preact/hooks";
import { type Action, call, type Failure, type Option, type Outcome, type Plan } from "../api.ts";
import { Live } from "../live.ts";
import { Notices } from "../parts/small.tsx";
import { Virtual } from "../parts/virtual.tsx";
import { sentence } from "../words.ts";

const STALE = "Something changed while this plan was open, so nothing was written. This is the new plan.";
const CUT_OFF = "The answer was lost, so this may have been done. The timeline will tell.";
const OPTIONS: Record<Option, string> = {
  named_only: "Leave what was only observed",
  files_only: "Leave git as it is",
  merge: "Write conflict markers",
  force: "Overwrite what is in the way (it is kept)",
};
const ROW_HEIGHT = 26;

export type Proposal = { title: string; action: Action };
type Props = Proposal & { onClose: () => void; onDone: (outcome: Outcome) => void };

export function PlanDialog({ title, action, onClose, onDone }: Props) {
  const { project } = useContext(Live);
  const dialog = useRef<HTMLDialogElement>(null);
  const [options, setOptions] = useState<Option[]>([]);
  const [plan, setPlan] = useState<Plan>();
  const [problem, setProblem] = useState("");
  const [isBusy, setBusy] = useState(true);
  const input = { project, action: { ...action, options } };

  async function work(task: () => Promise<void>) {
    setBusy(true);
    await task().catch((failure: Failure) => {
      setPlan(undefined);
      setProblem(sentence(failure.message));
    });
    setBusy(false);
  }
  const makePlan = async () => setPlan(await call("plan", input));
  const apply = async (id: string) => {
    try {
      onDone(await call("apply", { ...input, plan: id }));
      dialog.current?.close();
    } catch (error) {
      const failure = error as Failure;
      if (failure.kind === "unreachable") throw new Error(`${sentence(failure.message)} ${CUT_OFF}`);
      if (failure.kind !== "stale") throw failure;
      setProblem(STALE);
      await makePlan();
    }
  };

  useEffect(() => dialog.current?.showModal(), []);
  useEffect(() => void work(makePlan), [options]);

  const offered: Record<Option, unknown> = {
    named_only: action.verb === "undo" && plan?.paths.some((it) => it.observed),
    files_only: plan?.repository.length,
    merge: plan?.conflicts,
    force: plan?.conflicts,
  };
  const toggle = (option: Option) =>
    setOptions(options.includes(option) ? options.filter((it) => it !== option) : [...options, option]);
  const choices = (Object.keys(OPTIONS) as Option[]).filter((option) => offered[option] || options.includes(option));

  return (
    <dialog ref={dialog} onClose={onClose} aria-labelledby="plan-title" aria-busy={isBusy}>
      <h2 id="plan-title">{title}</h2>
      {problem && (
        <p class="notice grave" role="alert">
          {problem}
        </p>
      )}
      {plan ? (
        <Contents plan={plan} marksObserved={!action.verb.startsWith("rewind")} />
      ) : (
        !problem && <p class="loading">Working out the plan…</p>
      )}
      {choices.map((option) => (
        <label key={option}>
          <input type="checkbox" checked={options.includes(option)} disabled={isBusy} onChange={() => toggle(option)} />{" "}
          {OPTIONS[option]}
        </label>
      ))}
      <div class="actions">
        <button type="button" onClick={() => dialog.current?.close()}>
          Cancel
        </button>
        <button
          type="button"
          class="primary"
          disabled={isBusy || !plan?.work || plan.conflicts}
          onClick={() => plan && work(() => apply(plan.id))}
        >
          Go ahead
        </button>
      </div>
    </dialog>
  );
}

function Contents({ plan, marksObserved }: { plan: Plan; marksObserved: boolean }) {
  const inGit = plan.repository.map((it) => ({
    action: it.action,
    name: `git: ${it.subject}`,
    why: it.reason,
    note: it.change,
  }));
  const onDisk = plan.paths.map((it) => {
    const note = it.observed && marksObserved ? "observed, so it could be your own edit" : null;
    return { action: it.action, name: it.path + (it.directory ? "/" : ""), why: it.reason, note };
  });
  // What does not simply go back must not be out of sight.
  const rank = (it: (typeof onDisk | typeof inGit)[number]) => (it.why ? 0 : it.note ? 1 : 2);
  const lines = [...inGit, ...onDisk].sort((one, other) => rank(one) - rank(other));

  const row = (index: number) => {
    const line = lines[index];
    return (
      <div class="planned">
        <span class={line?.why ? "del" : "faint"}>{line?.action}</span>
        <span>
          <code>{line?.name}</code> {(line?.why ?? line?.note) && <small>{line?.why ?? line?.note}</small>}
        </span>
      </div>
    );
  };
  const agents = [...new Set(plan.working)].join(" and ");
  return (
    <>
      <p class="faint">{plan.title}</p>
      {agents && <p class="notice">{agents} is still working here, and may write again while this goes back.</p>}
      {plan.conflicts && (
        <p class="notice grave">Later changes are in the way. Choose what to do about them, or undo those first.</p>
      )}
      {!plan.conflicts && !plan.exact && <p class="notice grave">Some of this cannot be taken back.</p>}
      {lines.length > 0 ? (
        <Virtual label="The plan" count={lines.length} height={ROW_HEIGHT} row={row} />
      ) : (
        <p>There is nothing to write.</p>
      )}
      <Notices texts={plan.notices} />
    </>
  );
}

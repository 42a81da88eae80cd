// The page of `takeback web`.

import { render } from "preact";
import { useRef, useState } from "preact/hooks";
import type { Action, Outcome } from "./api.ts";
import { useNamedKeys } from "./keys.ts";
import { Live, useCall, useRevision } from "./live.ts";
import { Empty, Notices, Pending, Propose } from "./parts/small.tsx";
import { type Route, useRoute } from "./route.ts";
import { Changes } from "./views/changes.tsx";
import { Header } from "./views/header.tsx";
import { PlanDialog, type Proposal } from "./views/plan.tsx";
import { entriesOf, Timeline } from "./views/timeline.tsx";
import { sentence } from "./words.ts";

const TURNS_AT_A_TIME = 30;

function App() {
  const route = useRoute();
  const { revision, failure } = useRevision();
  const [proposal, setProposal] = useState<Proposal>();
  const [outcome, setOutcome] = useState<Outcome>();
  /** An undo that writes nothing leaves the revision as it is. */
  const [applied, setApplied] = useState(0);
  useNamedKeys();

  const propose = (title: string, action: Action) => {
    setOutcome(undefined);
    setProposal({ title, action });
  };
  const onDone = (done: Outcome) => {
    setOutcome(done);
    setApplied(applied + 1);
  };
  return (
    <Live.Provider value={{ project: route.project, revision: `${revision} ${applied} ${Boolean(failure)}`, propose }}>
      {failure && (
        <p class="notice grave" role="alert">
          This page is no longer live. {sentence(failure.message).replace(/^Takeback/, "takeback")}
        </p>
      )}
      {revision !== undefined && <Project key={route.project} route={route} />}
      {proposal && <PlanDialog {...proposal} onClose={() => setProposal(undefined)} onDone={onDone} />}
      <div role="status">{outcome && <Result outcome={outcome} dismiss={() => setOutcome(undefined)} />}</div>
    </Live.Provider>
  );
}

function Project({ route }: { route: Route }) {
  const [most, setMost] = useState(TURNS_AT_A_TIME);
  const loaded = useCall("timeline", { most, search: route.search });
  // The last list stays while a longer one is on its way.
  const last = useRef(loaded.value);
  last.current = loaded.failure ? undefined : (loaded.value ?? last.current);
  const timeline = last.current;

  const lastReply = route.search ? undefined : timeline?.turns.at(-1);
  const entries = timeline ? entriesOf(timeline) : [];
  // Until something is chosen, the page follows the agent.
  const id = route.id ?? lastReply?.id ?? entries[0]?.id;

  return (
    <>
      <Header route={route} lastReply={lastReply} />
      <div class="columns" data-depth={route.file ? "file" : route.id ? "changes" : "timeline"}>
        <nav aria-label="Timeline">
          {timeline ? (
            <Timeline timeline={timeline} chosen={id} showEarlier={() => setMost(most * 2)} />
          ) : (
            <Pending {...loaded} />
          )}
          {timeline && entries.length === 0 && <Nothing search={route.search} isRecorded={timeline.recorded} />}
        </nav>
        <main>{id && <Changes id={id} route={route} />}</main>
      </div>
    </>
  );
}

function Nothing({ search, isRecorded }: { search?: string; isRecorded: boolean }) {
  if (search) return <Empty title="Nothing matches">No path, prompt or command here holds that text.</Empty>;
  if (isRecorded) return <Empty title="No changes yet">They appear here as the agent makes them.</Empty>;
  return (
    <Empty title="Nothing has been recorded here">
      Run <code>takeback install</code>, and start an agent in this folder. Or pick another project above.
    </Empty>
  );
}

function Result({ outcome: { step, extent, left }, dismiss }: { outcome: Outcome; dismiss: () => void }) {
  const text =
    left.length > 0
      ? "Partly done. This was not taken back:"
      : step
        ? `Done: ${extent} went back.`
        : "Nothing had to be written.";
  return (
    <div class="result">
      <div class="bar">
        <span class="spacer">{text}</span>
        {step && <Propose label="Reverse this" action={{ verb: "undo", id: step }} />}
        <button type="button" onClick={dismiss}>
          Dismiss
        </button>
      </div>
      <Notices texts={left} />
    </div>
  );
}

render(<App />, document.body);

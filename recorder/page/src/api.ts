// The calls that recorder/src/api/calls answers. A `key` is a path that loses no byte; a `name` is for showing.

export type Named = { key: string; name: string };
export type ChangeKind = "new" | "mod" | "del" | "ren";
export type Undone = "no" | "partly" | "yes";
export type Tally = { files: number; added: number; removed: number };
export type StepKind = "call" | "external" | "undo" | "redo" | "rewind" | "mark";

export type Turn = Tally & { id: string; session: string; host: string; prompt: string; time: number; undone: Undone };
export type Step = {
  id: string;
  turn: string | null;
  kind: StepKind;
  title: string;
  time: number;
  later: boolean;
  exit: number | null;
  undone: Undone;
  /** The first few of `count`. */
  changes: (Named & { change: ChangeKind })[];
  count: number;
  repository: string[];
  gaps: string[];
};
/** Oldest first. */
export type Timeline = {
  recorded: boolean;
  turns: Turn[];
  steps: Step[];
  more: boolean;
  running: string[];
  notices: string[];
};

export type FileEntry = Named & {
  from: Named | null;
  change: ChangeKind;
  /** Added and removed. */
  lines: [number, number] | null;
  observed: boolean;
  notes: string[];
};
export type Changes = {
  kind: StepKind | "turn" | "conversation";
  title: string;
  undone: boolean;
  total: Tally;
  files: FileEntry[];
  notices: string[];
};

export type Content = { size: number | null; text: string | null; image: string | null };
/** Lines count from 0. A run is the start and end of the old lines, then of the new ones. The hunk's own are new lines. */
export type Hunk = { start: number; end: number; runs: [number, number, number, number][] };
export type Sides = {
  file: FileEntry;
  before: Content | null;
  after: Content | null;
  hunks: Hunk[] | null;
  divisible: boolean;
};

export type Author = {
  id: string;
  turn: string | null;
  kind: StepKind;
  title: string;
  prompt: string | null;
  time: number;
};
export type Blame = { lines: { text: string; step: string | null }[]; steps: Author[]; notices: string[] };

export type Option = "force" | "merge" | "named_only" | "files_only";
export type Action = {
  verb: "undo" | "undo_hunk" | "redo" | "rewind" | "rewind_before";
  id?: string;
  /** The hunk's first run. */
  hunk?: number[];
  paths?: string[];
  options?: Option[];
};
export type Plan = {
  id: string;
  title: string;
  exact: boolean;
  conflicts: boolean;
  work: boolean;
  paths: { path: string; action: string; directory: boolean; observed: boolean; reason?: string }[];
  repository: { subject: string; action: string; change: string | null; reason: string | null }[];
  notices: string[];
  /** The agents whose replies have not ended. */
  working: string[];
};
export type Outcome = { step: string | null; extent: string; left: string[] };

type Calls = {
  revision: [object, { revision: string }];
  projects: [object, { projects: Named[]; here: Named }];
  timeline: [{ most: number; search?: string; path?: string }, Timeline];
  changes: [{ id: string }, Changes];
  file: [{ id: string; path: string; from?: string }, Sides];
  version: [{ id?: string; path: string }, { content: Content; key: string; notices: string[] }];
  blame: [{ id?: string; path: string }, Blame];
  plan: [{ action: Action }, Plan];
  apply: [{ action: Action; plan: string }, Outcome];
};
export type CallName = keyof Calls;
export type Input<Name extends CallName> = Calls[Name][0] & { project?: string };
export type Output<Name extends CallName> = Calls[Name][1];

export class Failure extends Error {
  /** One of takeback's kinds of error, or `unreachable`. */
  readonly kind: string;

  constructor(message: string, kind: string) {
    super(message);
    this.kind = kind;
  }
}

export async function call<Name extends CallName>(name: Name, input: Input<Name>): Promise<Output<Name>> {
  const body = JSON.stringify({ call: name, ...input });
  const response = await fetch("call", { method: "POST", body }).catch(() => undefined);
  if (response?.status === 403) {
    throw new Failure("this address is from an earlier run. Open the one that takeback web has printed", "unreachable");
  }
  const answer = await response?.json().catch(() => undefined);
  if (!answer) throw new Failure("takeback web has stopped. Start it again, and open its new address", "unreachable");
  if (answer.error) throw new Failure(answer.error, answer.kind);
  return answer;
}

// takeback for Pi: records what each tool call changes, and adds /takeback to review and undo it.

import { spawn } from "node:child_process";
import { existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, relative, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import type { ExtensionContext as Context, ExtensionAPI, ToolCallEvent } from "@earendil-works/pi-coding-agent";

const INSTALLED_AT = "takeback";

/** The hook gives up by itself at 50 s. */
const TIMEOUT_MS = 55_000;
/** After a hang, so that not every call waits for it again. */
const PAUSE_MINUTES = 10;
const NAMING_TIMEOUT_MS = 5_000;
const PLAN_LINES = 12;
/** The exit status of a restore that left some paths as they were. */
const PARTLY = 3;
/** The calls in a codemode script fire events of their own. */
const WRITES_NOTHING = ["read", "grep", "find", "ls", "codemode", "tool_search"];
const SUMMARY = /^takeback: \d+ files? changed/;
const ACTIONS = {
  review: "keep or revert the pending changes",
  history: "browse this conversation's turns and steps",
  rewind: "put the files as they were after a turn",
  undo: "take back the last turn that changed something",
  redo: "take back the last undo",
  status: "list what each reply changed",
  diff: "show the lines that the last reply changed",
  mark: "give this moment a name, as in /takeback mark green",
  on: "open the review when a turn ends",
  off: "do not open the review when a turn ends",
};

/** What another extension emits as `takeback:register` on `pi.events`. */
export interface Registration {
  tool: string;
  /** The files or directories that this call may write, absolute or relative to `cwd`. */
  paths(input: Record<string, unknown>, cwd: string): string[] | Promise<string[]>;
}

type Action = { command: string; shell: "bash" | "user" } | { paths: string[] } | Record<string, never>;
type Reply = { message?: string | null; note?: string | null; question?: string };
type Answer = { text: string; asks: boolean };
type Tally = { files: number; added: number; removed: number };
type Turn = Tally & { id: string; prompt: string; undone: string };
type Review = { until: number; total: Tally; files: { id: string; path: string; change: string; external: boolean }[] };
type Planned = { path: string; action: string; observed?: boolean; reason?: string };
type InGit = { subject: string; action: string; change?: string; reason?: string };
type Restore = {
  plan?: { id: string; title: string; notices: string[]; paths: Planned[]; repository: InGit[] };
  step?: string | null;
  left?: { path: string; reason: string }[];
  error?: string;
};

class Timeout extends Error {}

function within<T>(ms: number, work: T | Promise<T>): Promise<T> {
  let timer: NodeJS.Timeout;
  const late = new Promise<never>((_, reject) => {
    timer = setTimeout(() => reject(new Timeout(`no answer in ${ms / 1000} s`)), ms);
  });
  return Promise.race([work, late]).finally(() => clearTimeout(timer));
}

/** Runs takeback, and gives its answer in JSON. */
function run<T>(args: string[], input = ""): Promise<T> {
  const child = spawn(INSTALLED_AT, args);
  const answer = new Promise<T>((done, fail) => {
    const text = { stdout: "", stderr: "" };
    child.on("error", (error) => fail(new Error(`cannot run ${INSTALLED_AT}: ${error.message}`)));
    for (const name of ["stdout", "stderr"] as const) {
      child[name].setEncoding("utf8").on("data", (chunk: string) => {
        text[name] += chunk;
      });
    }
    child.on("close", (status, signal) => {
      try {
        done(JSON.parse(text.stdout));
      } catch {
        fail(new Error(text.stderr.trim() || `${INSTALLED_AT} ended (${signal ?? status}) with no answer`));
      }
    });
    child.stdin.on("error", () => {}).end(input);
  });
  return within(TIMEOUT_MS, answer).finally(() => {
    child.kill("SIGKILL");
    for (const stream of child.stdio) stream?.destroy();
  });
}

/** Where Pi's ssh extension runs the tools, as its `--ssh HOST[:DIR]` says. */
function remote(): string | undefined {
  const words = process.argv.flatMap((word) => (word.startsWith("--ssh=") ? ["--ssh", word.slice(6)] : word));
  const [host, directory = ""] = (words.includes("--ssh") && words[words.lastIndexOf("--ssh") + 1]?.split(":")) || [];
  return host && `ssh://${host}${directory.startsWith("/") ? directory : `/~/${directory.replace(/^~\/?/, "")}`}`;
}

/** That extension swaps the local directory for the remote one, and so does this. */
const onSite = (path: string, cwd: string) => (remote() && path.startsWith(`${cwd}/`) ? relative(cwd, path) : path);

/** Recorded text must not reach the terminal as escapes. */
const plain = (text: string) => text.replace(/[\p{Cc}\p{Bidi_Control}]/gu, " ");
const reason = (error: unknown) => (error instanceof Error ? error.message : String(error));
const counted = (it: Tally) => `${it.files} file${it.files === 1 ? "" : "s"} changed +${it.added} −${it.removed}`;
const shown = (ctx: Context, path: string) => plain(path.startsWith(`${ctx.cwd}/`) ? relative(ctx.cwd, path) : path);
const inSession = (ctx: Context) => ["-C", remote() ?? ctx.cwd, "--session", ctx.sessionManager.getSessionId()];

function tell(ctx: Context, text: string, level: "info" | "warning" | "error" = "info"): void {
  const safe = text.split("\n").map(plain).join("\n");
  try {
    if (ctx.hasUI) ctx.ui.notify(safe, level);
    else console.error(safe);
  } catch {
    // Pi has replaced the session, so there is nobody to tell.
  }
}

/** A path as Pi's own tools read it. */
function meantPath(raw: string, cwd: string): string {
  const path = raw.replace(/[\u00A0\u2000-\u200A\u202F\u205F\u3000]/g, " ").replace(/^@/, "");
  if (path === "~" || path.startsWith("~/")) return join(homedir(), path.slice(1));
  return resolve(cwd, path.startsWith("file://") ? fileURLToPath(path) : path);
}

/** While this file exists, the review does not open by itself. */
const offSwitch = () =>
  join(meantPath(process.env.PI_CODING_AGENT_DIR || "~/.pi/agent", process.cwd()), "takeback-review-off");

async function list<T>(ctx: Context, ...args: string[]): Promise<T> {
  const answer = await run<T & { error?: string }>([...inSession(ctx), "--json", ...args]);
  if (answer.error) throw new Error(answer.error);
  return answer;
}

/** Hands the terminal to `takeback review`, as Pi does for an external editor. */
async function openScreen(ctx: Context, ...args: string[]): Promise<void> {
  const failure = await ctx.ui.custom<string>(async (tui, _theme, _keys, done) => {
    // Otherwise each review would leave a copy of the transcript in the scrollback.
    tui.stop({ preserveScreen: tui.mode === "fullscreen" });
    const outcome = await new Promise<string>((ended) => {
      let complaint = "";
      const child = spawn(INSTALLED_AT, [...inSession(ctx), "review", ...args], {
        stdio: ["inherit", "inherit", "pipe"],
      });
      child.on("error", (error) => ended(error.message));
      child.on("close", (status, signal) => {
        const usual = status === PARTLY ? "the skipped paths were not taken back" : `ended (${signal ?? status})`;
        ended(status === 0 ? "" : complaint.trim() || usual);
      });
      child.stderr.setEncoding("utf8").on("data", (chunk: string) => {
        complaint += chunk;
      });
    }).catch(reason);
    tui.start();
    tui.requestRender(true);
    done(outcome);
    return { render: () => [], invalidate: () => {} };
  });
  if (failure) throw new Error(failure);
}

/** Shows the plan of a command that writes, asks, and carries it out. */
async function restore(ctx: Context, command: string, words: string[]): Promise<void> {
  const args = words.filter((word) => !["--yes", "-y", "--dry-run", "-n"].includes(word));
  const attempt = (...flags: string[]) => run<Restore>([...inSession(ctx), "--json", command, ...flags, ...args]);
  const { plan, error } = await attempt("--dry-run");
  if (!plan) throw new Error(error);
  const isRoutine = (it: Planned) => Number(!it.reason && !it.observed);
  const paths = plan.paths.toSorted((a, b) => isRoutine(a) - isRoutine(b));
  const lines = paths.slice(0, PLAN_LINES).map((it) => {
    return `${it.action} ${shown(ctx, it.path)}${it.observed ? " (observed)" : ""}${it.reason ? `: ${it.reason}` : ""}`;
  });
  if (paths.length > PLAN_LINES) lines.push(`… and ${paths.length - PLAN_LINES} more`);
  for (const { action, subject, reason, change } of plan.repository.slice(0, PLAN_LINES)) {
    lines.push(`${action} ${subject} in git${(reason ?? change) ? `: ${reason ?? change}` : ""}`);
  }
  if (plan.repository.length > PLAN_LINES) lines.push(`… and ${plan.repository.length - PLAN_LINES} more in git`);
  const [title, body] = [plain(plan.title), [...lines, ...plan.notices].map(plain).join("\n")];
  if (error) throw new Error(`${error}\n${body}`);
  if (lines.length === 0 || words.includes("--dry-run") || words.includes("-n"))
    return tell(ctx, `${title}\n${body}`.trim());
  if (!words.includes("--yes") && !words.includes("-y")) {
    if (!ctx.hasUI) return tell(ctx, `${title}\n${body}\nNothing was written: add --yes to go ahead.`);
    if (!(await ctx.ui.confirm(title, body))) return;
  }
  const outcome = await attempt("--yes", `--plan=${plan.id}`);
  if (outcome.error) throw new Error(outcome.error);
  const left = (outcome.left ?? []).map((it) => `${shown(ctx, it.path)} was not taken back: ${it.reason}`);
  if (left.length > 0) tell(ctx, ["takeback: partly done", ...left].join("\n"), "warning");
  else tell(ctx, outcome.step ? `takeback: done. /takeback undo ${outcome.step} reverses this.` : "takeback: done");
}

async function review(ctx: Context): Promise<void> {
  const { files, total, until } = await list<Review>(ctx, "review", "--stat");
  if (files.length === 0) return tell(ctx, "takeback: there is nothing to review");
  if (ctx.mode === "tui") return openScreen(ctx);
  const names = files.map((it) => `${it.change} ${shown(ctx, it.path)}${it.external ? " (your own)" : ""}`);
  if (!ctx.hasUI) return tell(ctx, [counted(total), ...names].join("\n"));
  const reverted = new Set<string>();
  for (;;) {
    const rows = files.map((it, at) => `${at + 1}. [${reverted.has(it.id) ? "revert" : "keep"}] ${names[at]}`);
    const finish = reverted.size > 0 ? `Revert ${reverted.size} and keep the rest` : "Keep all";
    const choice = await ctx.ui.select(`${counted(total)}. Pick a file to switch it.`, [finish, ...rows]);
    if (choice === finish) break;
    const file = files[rows.indexOf(choice ?? "")];
    if (!file) return;
    if (!reverted.delete(file.id)) reverted.add(file.id);
  }
  if (reverted.size > 0) await restore(ctx, "review", [`--until=${until}`, `--revert=${[...reverted].join(",")}`]);
  else await list(ctx, "review", `--until=${until}`, "--keep-all");
}

/** Lists the turns that changed something, newest first, and gives the id of the one picked. */
async function pickTurn(ctx: Context, question: string): Promise<string | undefined> {
  const turns = (await list<{ turns: Turn[] }>(ctx, "status", "--all")).turns.toReversed();
  const marks: Record<string, string> = { yes: " (undone)", partly: " (partly undone)" };
  const rows = turns.map((it) => `${it.id} ${counted(it)}${marks[it.undone] ?? ""}  ${plain(it.prompt).slice(0, 48)}`);
  if (rows.length > 0 && ctx.hasUI) return (await ctx.ui.select(question, rows))?.split(" ")[0];
  tell(ctx, rows.join("\n") || "takeback: no changes are recorded");
  return undefined;
}

async function obey(ctx: Context, action: string, words: string[]): Promise<void> {
  switch (action) {
    case "review":
      return review(ctx);
    case "history": {
      if (ctx.mode === "tui") return openScreen(ctx, "--history");
      const turn = await pickTurn(ctx, "Pick a turn to undo it.");
      return turn ? restore(ctx, "undo", [turn]) : undefined;
    }
    case "rewind": {
      if (words.some((word) => !word.startsWith("-"))) return restore(ctx, action, words);
      const turn = await pickTurn(ctx, "Put the files as they were after which turn?");
      return turn ? restore(ctx, action, [turn, ...words]) : undefined;
    }
    case "undo":
    case "redo":
      return restore(ctx, action, words);
    case "status":
    case "diff":
    case "mark":
      return tell(ctx, (await list<Answer>(ctx, "chat", [action, ...words].join(" "))).text);
    case "on":
      rmSync(offSwitch(), { force: true });
      return tell(ctx, "takeback: the review opens when a turn ends");
    case "off":
      mkdirSync(dirname(offSwitch()), { recursive: true });
      writeFileSync(offSwitch(), "");
      return tell(ctx, "takeback: the review opens only with /takeback review. Changes are still recorded.");
    default:
      throw new Error(`there is no \`${action}\`; try ${Object.keys(ACTIONS).join(", ")}`);
  }
}

/** After a move back in the conversation's tree, offers to undo what the replies that are left behind changed. */
async function offerRewind(ctx: Context, oldLeaf: string | null, newLeaf: string | null): Promise<void> {
  const branch = (leaf: string | null) => (leaf ? ctx.sessionManager.getBranch(leaf) : []);
  const kept = new Set(branch(newLeaf).map((it) => it.id));
  const dropped = branch(oldLeaf).find((it) => !kept.has(it.id));
  if (!dropped || !ctx.hasUI) return;

  const { text, asks } = await list<Answer>(ctx, "chat", "--rewound", `${Date.parse(dropped.timestamp)}`);
  if (!asks) return text ? tell(ctx, text, "warning") : undefined;
  if (await ctx.ui.confirm("Take the files back too?", text)) tell(ctx, (await list<Answer>(ctx, "chat", "yes")).text);
}

export default function takeback(pi: ExtensionAPI): void {
  const registered = new Map<string, Registration>();
  /** Each call that is under way, with its input as it was at the snapshot. */
  const open = new Map<string, { input: string; ids: string[] }>();
  /** Tools whose input a later extension has changed. */
  const rewritten = new Set<string>();
  const told = new Set<string>();
  let pausedUntil = 0;
  /** The last input came from an extension, so it is no answer to a question. */
  let injected = false;
  /** Set while this copy is the one that records: the package and the installed file may both be loaded. */
  let release: (() => void) | undefined;
  /** The review that opened by itself, until it is closed. */
  let reviewing: Promise<void> | undefined;
  let watcher: NodeJS.Timeout | undefined;

  function warn(ctx: Context, error: unknown): void {
    let text = `takeback: changes may not be protected: ${reason(error)}`;
    if (error instanceof Timeout) {
      pausedUntil = Date.now() + PAUSE_MINUTES * 60_000;
      text += `. Recording pauses for ${PAUSE_MINUTES} minutes.`;
    } else if (told.has(text)) return;
    told.add(text);
    tell(ctx, text, "warning");
  }

  /** An exception in a handler would block the call. */
  function guarded<E, R>(handler: (event: E, ctx: Context) => R | Promise<R>) {
    return async (event: E, ctx: Context): Promise<R | undefined> => {
      try {
        return release && (await handler(event, ctx));
      } catch (error) {
        warn(ctx, error);
        return undefined;
      }
    };
  }

  async function send(ctx: Context, event: string, fields: object = {}): Promise<Reply> {
    if (Date.now() < pausedUntil) return {};
    const payload = {
      event,
      host: "pi",
      session: ctx.sessionManager.getSessionId(),
      cwd: remote() ?? ctx.cwd,
      ...fields,
    };
    // Half of a surrogate pair is not valid in JSON, and reaches the disk as U+FFFD.
    const json = JSON.stringify(payload, (_, value) => (typeof value === "string" ? value.toWellFormed() : value));
    const reply = await run<Reply>(["hook", "generic"], json);
    for (const line of reply.message?.split("\n") ?? []) {
      if (line !== reply.question || !ctx.hasUI) tell(ctx, line, SUMMARY.test(line) ? "info" : "warning");
    }
    return reply;
  }

  /** Has the call's snapshot taken. Gives the reason if it must not run. */
  async function announce(ctx: Context, fields: object): Promise<string | undefined> {
    const { question, note } = await send(ctx, "before", { ...fields, consent: ctx.hasUI ? "ask" : "stop" });
    if (!question) return undefined;
    if (!ctx.hasUI) return `${question}. ${note}`;
    // A dialog that fails is no yes.
    const isAgreed = await ctx.ui.confirm("Run this command?", plain(`${question}.`)).catch(() => false);
    if (!isAgreed) return `${question}. The user said no, so the command was not run.`;
    await send(ctx, "before", { ...fields, consent: "given" });
    return undefined;
  }

  /** Draws the line above the editor from the store, and says whether anything is pending. */
  async function showPending(ctx: Context): Promise<boolean> {
    try {
      if (!ctx.hasUI || Date.now() < pausedUntil) return false;
      const { total } = await list<Review>(ctx, "review", "--stat");
      ctx.ui.setWidget("takeback", total.files > 0 ? [`${counted(total)} · /takeback`] : undefined);
      return total.files > 0;
    } catch {
      // The hook reports a binary or a store that does not work.
      return false;
    }
  }

  async function perform(ctx: Context, action: string, words: string[] = []): Promise<void> {
    await obey(ctx, action, words).catch((error) => {
      tell(ctx, `takeback: ${reason(error).replace(/^takeback: /, "")}`, "error");
    });
    await showPending(ctx);
  }

  /** `undefined` if the call writes nothing, and `{}` if it may write anything. */
  async function actionOf({ toolName, input }: ToolCallEvent, ctx: Context): Promise<Action | undefined> {
    const fields: Record<string, unknown> = input;
    const registration = registered.get(toolName);
    try {
      if (registration) {
        const paths = await within(NAMING_TIMEOUT_MS, registration.paths(fields, ctx.cwd));
        const all = paths.flatMap((it) => [...new Set([resolve(ctx.cwd, it), meantPath(it, ctx.cwd)])]);
        return { paths: all.map((it) => onSite(it, ctx.cwd)) };
      }
      if (toolName === "bash" && typeof fields.command === "string") {
        const { shellPath, shellCommandPrefix: prefix } = pi.getSettings?.() ?? {};
        return {
          command: prefix ? `${prefix}\n${fields.command}` : fields.command,
          shell: shellPath || remote() ? "user" : "bash",
        };
      }
      if (["write", "edit"].includes(toolName) && typeof fields.path === "string") {
        return { paths: [onSite(meantPath(fields.path, ctx.cwd), ctx.cwd)] };
      }
      if (WRITES_NOTHING.includes(toolName)) return undefined;
      return pi.getAllTools().find((it) => it.name === toolName)?.annotations?.readOnlyHint ? undefined : {};
    } catch (error) {
      warn(ctx, `the paths of \`${toolName}\` are not known (${reason(error)}), so only the workspace is watched`);
      return {};
    }
  }

  function addCommand(): void {
    const menu = Object.entries(ACTIONS).map(([value, description]) => ({ value, label: value, description }));
    const rows = menu.map((it) => `${it.value}: ${it.description}`);
    const handler = guarded(async (text: string, ctx) => {
      const [given, ...words] = text.trim().split(/\s+/);
      if (!given && !ctx.hasUI) return tell(ctx, rows.join("\n"));
      const action = given || (await ctx.ui.select("takeback", rows))?.split(":")[0];
      if (!action) return;
      if (ctx.isIdle() || ["on", "off"].includes(action)) await perform(ctx, action, words);
      else tell(ctx, "takeback: wait for the reply to end, or interrupt it", "warning");
    });
    pi.registerCommand("takeback", {
      description: "Review, undo or rewind what the replies changed",
      getArgumentCompletions: (prefix) => menu.filter((it) => it.value.startsWith(prefix) && it.value !== prefix),
      handler,
    });
  }

  pi.events.on("takeback:register", (data) => {
    const registration = data as Registration;
    registered.set(registration.tool, registration);
  });

  pi.on("session_start", async (event, ctx) => {
    const claim = { isTaken: false };
    pi.events.emit("takeback:claim", claim);
    if (!claim.isTaken)
      release = pi.events.on("takeback:claim", (it) => Object.assign(it as object, { isTaken: true }));
    await guarded(async () => {
      addCommand();
      await send(ctx, "session_start");
      pi.registerMcpServer?.("takeback", {
        command: INSTALLED_AT,
        args: [...inSession(ctx), "mcp"],
        exposure: "direct",
      });
      await showPending(ctx);
    })(event, ctx);
  });

  pi.on(
    "session_tree",
    guarded(async ({ oldLeafId, newLeafId }, ctx) => {
      await offerRewind(ctx, oldLeafId, newLeafId).catch((error) => tell(ctx, `takeback: ${reason(error)}`, "error"));
      await showPending(ctx);
    }),
  );

  pi.on("input", ({ source }) => {
    injected = source === "extension";
  });

  pi.on(
    "before_agent_start",
    guarded(async (event, ctx) => {
      if (ctx.mode === "tui") await reviewing;
      const { note } = await send(ctx, "turn_start", { prompt: "prompt" in event ? event.prompt : "", injected });
      if (!note) return undefined;
      await showPending(ctx);
      return { message: { customType: "takeback", content: note, display: true } };
    }),
  );

  pi.on(
    "tool_call",
    guarded(async (event, ctx) => {
      const action = await actionOf(event, ctx);
      if (!action) return undefined;
      const { toolCallId: call, toolName: tool } = event;
      const calls = [{ call, tool, ...action }];
      if (rewritten.has(tool)) calls.push({ call: `${call}+scan`, tool });
      open.set(call, { input: JSON.stringify(event.input), ids: calls.map((it) => it.call) });
      for (const fields of calls) {
        const refusal = await announce(ctx, fields);
        if (refusal) return { block: true, reason: refusal };
      }
      return undefined;
    }),
  );

  pi.on(
    "tool_result",
    guarded(({ toolCallId, toolName, input }, ctx) => {
      const call = open.get(toolCallId);
      if (!call || call.input === JSON.stringify(input)) return;
      rewritten.add(toolName);
      warn(ctx, `another extension changed a \`${toolName}\` call after its snapshot; later ones get a scan too`);
    }),
  );

  // Unlike tool_result, this comes for blocked and aborted calls too, and after other extensions' formatters.
  pi.on(
    "tool_execution_end",
    guarded(async ({ toolCallId, result }, ctx) => {
      const exit = result?.structuredContent?.exit_code;
      const ids = open.get(toolCallId)?.ids ?? [];
      open.delete(toolCallId);
      for (const call of ids) await send(ctx, "after", { call, exit });
    }),
  );

  pi.on(
    "agent_settled",
    guarded(async ({ aborted }, ctx) => {
      open.clear();
      const { message } = await send(ctx, aborted ? "interrupt" : "turn_end");
      const hasNews = (await showPending(ctx)) && message?.split("\n").some((line) => SUMMARY.test(line));
      // Someone who is typing would send their keys to the review.
      if (!hasNews || reviewing || existsSync(offSwitch()) || ctx.hasPendingMessages() || ctx.ui.getEditorText())
        return;
      reviewing = perform(ctx, "review").finally(() => {
        reviewing = undefined;
      });
    }),
  );

  // A `!` command is the user's own work, never the turn's. But it may be `takeback undo`, and its end has no event.
  pi.on(
    "user_bash",
    guarded((event, ctx) => {
      const leaf = ctx.sessionManager.getLeafId();
      const look = guarded(async () => {
        if (ctx.sessionManager.getLeafId() === leaf) return;
        clearInterval(watcher);
        await showPending(ctx);
      });
      clearInterval(watcher);
      watcher = setInterval(() => look(event, ctx), 250).unref();
    }),
  );

  pi.on(
    "session_shutdown",
    guarded(async (_event, ctx) => {
      clearInterval(watcher);
      release?.();
      release = undefined;
      await send(ctx, "session_end");
    }),
  );
}

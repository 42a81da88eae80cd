// takeback for opencode: records what each tool call changes, so that it can be reviewed and undone.

/** @import { Hooks, Plugin } from "@opencode-ai/plugin" */
/** @typedef {{ message?: string | null, note?: string | null, question?: string }} Reply */

import { spawn } from "node:child_process";
import { existsSync } from "node:fs";
import { isAbsolute, resolve } from "node:path";
import { fileURLToPath } from "node:url";

const INSTALLED_AT = "takeback";

/** The hook gives up by itself at 50 s. */
const TIMEOUT_MS = 55_000;
/** After a hang, so that not every call waits for it again. */
const PAUSE_MINUTES = 10;
const LOOKUP_TIMEOUT_MS = 5_000;
const SUMMARY = /^takeback: \d+ files? changed[^\n]*$/;
/** The calls inside `task` and `batch` fire hooks of their own. */
const WRITES_NOTHING = [
  ...["read", "glob", "grep", "list", "lsp", "webfetch", "websearch", "codesearch", "skill", "question"],
  ...["todoread", "todowrite", "plan_enter", "plan_exit", "invalid", "task", "batch"],
];
/** Marks the client that a copy of this plugin serves: the user's and the project's may both be loaded. */
const CLAIMED = Symbol.for("takeback");

class Timeout extends Error {}

/** @type {<T>(ms: number, work: Promise<T>) => Promise<T>} */
const within = (ms, work) =>
  new Promise((done, fail) => {
    const timer = setTimeout(() => fail(new Timeout(`no answer in ${ms / 1000} s`)), ms);
    work.then(done, fail).finally(() => clearTimeout(timer));
  });

/** @type {(payload: object) => Promise<Reply>} */
const hook = (payload) => {
  // Half of a surrogate pair is not valid in JSON, and reaches the disk as U+FFFD.
  const input = JSON.stringify(payload, (_, value) => (typeof value === "string" ? value.toWellFormed() : value));
  const child = spawn(INSTALLED_AT, ["hook", "generic"], { stdio: ["pipe", "pipe", "ignore"] });
  const answer = new Promise((done, fail) => {
    let output = "";
    child.on("error", (error) => fail(new Error(`cannot run ${INSTALLED_AT}: ${error.message}`)));
    child.on("close", (status, signal) => {
      try {
        done(JSON.parse(output));
      } catch {
        fail(new Error(`${INSTALLED_AT} ended (${signal ?? status}) with no answer`));
      }
    });
    child.stdout.setEncoding("utf8").on("data", (chunk) => {
      output += chunk;
    });
    child.stdin.on("error", () => {}).end(input);
  });
  return within(TIMEOUT_MS, answer).finally(() => {
    child.kill("SIGKILL");
    for (const stream of child.stdio) stream?.destroy();
  });
};

/**
 * `undefined` if the call writes nothing, and `{}` if it may write anything.
 * @type {(tool: string, args: Record<string, unknown>, directory: string) => object | undefined}
 */
const actionOf = (tool, { command, workdir, filePath, patchText }, directory) => {
  if (tool === "bash" && typeof command === "string") {
    return { command, cwd: resolve(directory, typeof workdir === "string" ? workdir : "") };
  }
  if (["write", "edit", "multiedit"].includes(tool) && typeof filePath === "string") {
    return { paths: [isAbsolute(filePath) ? filePath : resolve(directory, filePath)] };
  }
  if (tool === "apply_patch" && typeof patchText === "string") return { patch: patchText };
  return WRITES_NOTHING.includes(tool) ? undefined : {};
};

/** @type {Plugin} */
export const Takeback = async ({ client, directory }) => {
  if (Reflect.get(client, CLAIMED) === directory) return {};
  Reflect.set(client, CLAIMED, directory);

  /** @type {Map<string, string | undefined>} A subagent has a session of its own, below its caller's. */
  const parents = new Map();
  /** @type {Map<string, string>} Each call that is under way, and the session that made it. */
  const open = new Map();
  /** @type {Map<string, string>} Each session that is answering a prompt, and its conversation. */
  const working = new Map();
  /** @type {Set<string>} Those of them that the user has stopped. */
  const aborted = new Set();
  /** @type {Set<string>} */
  const conversations = new Set();
  /** @type {Set<string>} */
  const told = new Set();
  /** @type {Promise<unknown>} opencode does not wait for `event`, so the order is kept here. */
  let queue = Promise.resolve();
  let pausedUntil = 0;

  /** @param {string} message */
  async function tell(message) {
    try {
      await client.tui.showToast({ body: { message, variant: SUMMARY.test(message) ? "info" : "warning" } });
    } catch {
      // There is no screen to show it on.
    }
  }

  /** @param {unknown} error */
  function warn(error) {
    let text = `takeback: changes may not be protected: ${error instanceof Error ? error.message : error}`;
    if (error instanceof Timeout) {
      pausedUntil = Date.now() + PAUSE_MINUTES * 60_000;
      text += `. Recording pauses for ${PAUSE_MINUTES} minutes.`;
    } else if (told.has(text)) return;
    told.add(text);
    void tell(text);
  }

  /**
   * Runs `work` after all that came before it. An exception in a hook would block the call.
   * @param {() => Promise<unknown>} work
   */
  async function inOrder(work) {
    queue = queue.then(work).catch(warn);
    await queue;
  }

  /** @type {(session: string, event: string, fields?: object) => Promise<Reply>} */
  const send = async (session, event, fields = {}) => {
    if (Date.now() < pausedUntil) return {};
    const reply = await hook({ event, host: "opencode", session, cwd: directory, ...fields });
    conversations.add(session);
    if (reply.message) void tell(reply.message);
    return reply;
  };

  /** @type {(session: string) => Promise<string>} */
  const conversationOf = async (session) => {
    if (!parents.has(session)) {
      // A resumed session is not announced.
      const found = await within(LOOKUP_TIMEOUT_MS, client.session.get({ path: { id: session } })).catch(
        () => undefined,
      );
      parents.set(session, found?.data?.parentID);
    }
    const parent = parents.get(session);
    return parent ? conversationOf(parent) : session;
  };

  /**
   * @param {string} call
   * @param {number} [exit]
   */
  async function endCall(call, exit) {
    const session = open.get(call);
    open.delete(call);
    if (session) await send(await conversationOf(session), "after", { call, exit });
  }

  /** @param {string} session */
  async function becomeIdle(session) {
    const conversation = working.get(session);
    working.delete(session);
    const wasAborted = aborted.delete(session);
    for (const [call, owner] of open) if (owner === session) await endCall(call);
    // The user's `!` commands end in idleness too, and are no turn.
    if (conversation !== session) return;
    if (wasAborted) await send(session, "interrupt");
    else await send(session, "turn_end", { busy: [...working.values()].includes(session) });
  }

  /** @type {Hooks} */
  const hooks = {
    config: async (config) => {
      config.mcp = { takeback: { type: "local", command: [INSTALLED_AT, "mcp"] }, ...config.mcp };
      // The package brings the skill along. `takeback install` puts it where opencode looks.
      const folder = fileURLToPath(new URL("skills", import.meta.url));
      const skills = Reflect.get(config, "skills");
      if (existsSync(folder)) Reflect.set(config, "skills", { ...skills, paths: [...(skills?.paths ?? []), folder] });
    },

    "chat.message": (input, output) =>
      inOrder(async () => {
        const { sessionID } = input;
        const conversation = await conversationOf(sessionID);
        working.set(sessionID, conversation);
        // A prompt sent while a call runs joins the turn: a new one would count that call as over.
        if (conversation !== sessionID || [...open.values()].includes(sessionID)) return;
        const prompt = output.parts.flatMap((it) => (it.type === "text" && !it.synthetic ? [it.text] : [])).join("\n");
        const injected = output.parts.every((it) => it.type === "text" && it.synthetic);
        const { note } = await send(sessionID, "turn_start", { prompt, injected });
        const messageID = output.message.id;
        const id = `${output.parts.at(-1)?.id ?? `prt_${messageID}`}takeback`;
        if (note) output.parts.push({ id, sessionID, messageID, type: "text", text: note, synthetic: true });
      }),

    "tool.execute.before": async (input, output) => {
      let refusal = "";
      await inOrder(async () => {
        const { tool, sessionID, callID } = input;
        const action = actionOf(tool, output.args ?? {}, directory);
        if (!action) return;
        const conversation = await conversationOf(sessionID);
        // The first event decides the workspace, and a call's `workdir` must not.
        if (!conversations.has(conversation)) await send(conversation, "session_start");
        const call = `${sessionID}/${callID}`;
        open.set(call, sessionID);
        const fields = { call, tool, subagent: conversation !== sessionID, consent: "stop", ...action };
        const { question, note } = await send(conversation, "before", fields);
        if (!question) return;
        open.delete(call);
        refusal = `${question}. ${note}`;
      });
      // A plugin cannot ask, and this is its only way to stop a call.
      if (refusal) throw new Error(refusal);
    },

    "tool.execute.after": (input, output) =>
      inOrder(() => endCall(`${input.sessionID}/${input.callID}`, output?.metadata?.exit)),

    // opencode does not tell a command its session, and `takeback undo` has to know whose it is.
    "shell.env": ({ sessionID }, output) =>
      inOrder(async () => {
        if (sessionID) output.env.TAKEBACK_OPENCODE_SESSION = await conversationOf(sessionID);
      }),

    event: (input) =>
      inOrder(async () => {
        const { type, properties } = input.event;
        if (type === "session.created") parents.set(properties.info.id, properties.info.parentID);
        if (type === "session.error" && properties.error?.name === "MessageAbortedError") {
          if (properties.sessionID && working.has(properties.sessionID)) aborted.add(properties.sessionID);
        }
        if (type === "session.idle") await becomeIdle(properties.sessionID);
        if (type !== "message.part.updated") return;
        // This is the only sign of a failed edit or a denial.
        const { part } = properties;
        if (part.type !== "tool" || part.state.status !== "error") return;
        await endCall(`${part.sessionID ?? Reflect.get(properties, "sessionID")}/${part.callID}`);
      }),

    dispose: () =>
      inOrder(async () => {
        Reflect.deleteProperty(client, CLAIMED);
        for (const conversation of conversations) await send(conversation, "session_end");
      }),
  };
  return hooks;
};

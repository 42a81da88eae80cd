// takeback for opencode's terminal: /takeback, the line beside the prompt, and what follows opencode's own /undo.

/** @import { TuiPluginApi, TuiPluginModule } from "@opencode-ai/plugin/tui" */
/** @typedef {{ text: string, asks: boolean, line?: string | null }} Answer */

import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { createElement, insert, setProp } from "@opentui/solid";
import { createSignal } from "solid-js";

const INSTALLED_AT = "takeback";

/** An undo in another terminal has no event, so the line is checked while it shows. */
const RECHECK_MS = 5_000;
/** A dialog does not scroll. */
const DIALOG_MARGIN_ROWS = 12;
const ACTIONS = {
  status: "what each reply changed",
  diff: "the lines that the last reply changed",
  undo: "take back the last reply that changed something",
  redo: "take back the last undo",
  mark: "give this moment a name",
  rewind: "put the files as they were at a turn or a mark",
};
/** What those that need a further word ask for. */
const NEEDS = new Map([
  ["mark", "A name for this moment"],
  ["rewind", "A turn, such as t3, or a mark"],
]);
/** Marks the screen that a copy of this plugin serves: the package and the installed file may both be loaded. */
const CLAIMED = Symbol.for("takeback-tui");

/** @param {TuiPluginApi} api */
async function tui(api) {
  if (Reflect.get(globalThis, CLAIMED)) return;
  Reflect.set(globalThis, CLAIMED, true);
  const { dialog, DialogAlert, DialogConfirm, DialogPrompt, DialogSelect } = api.ui;
  const [lines, setLines] = createSignal(/** @type {Record<string, string | null | undefined>} */ ({}));
  /** @type {Map<string, string>} The first message that each conversation's /undo has dropped. */
  const reverts = new Map();

  function current() {
    const route = api.route.current;
    return "params" in route && typeof route.params?.sessionID === "string" ? route.params.sessionID : undefined;
  }

  /** @type {(session: string | undefined, ...args: string[]) => Promise<Answer>} */
  const chat = async (session, ...args) => {
    const whose = ["-C", api.state.path.directory, ...(session ? ["--session", session] : [])];
    const answer = await promisify(execFile)(INSTALLED_AT, [...whose, "--json", "chat", ...args])
      .then(({ stdout }) => JSON.parse(stdout))
      .catch((error) => ({ text: `cannot run ${INSTALLED_AT}: ${error.message}`, asks: false }));
    if (session) setLines({ ...lines(), [session]: answer.line });
    return answer;
  };

  /** @param {string} text */
  function fitted(text) {
    const [all, most] = [text.split("\n"), Math.max(4, Math.floor(api.renderer.height * 0.75) - DIALOG_MARGIN_ROWS)];
    if (all.length <= most + 2) return text;
    return [
      ...all.slice(0, most),
      `… ${all.length - most - 1} more lines, which takeback shows in a terminal`,
      all.at(-1),
    ].join("\n");
  }

  /** @type {(session: string | undefined, answer: Answer, title?: string) => void} */
  const present = (session, { text, asks }, title = "takeback") => {
    if (!text) return;
    const onConfirm = async () => present(session, await chat(session, "yes"));
    const message = fitted(text);
    dialog.replace(() => (asks ? DialogConfirm({ title, message, onConfirm }) : DialogAlert({ title, message })));
    dialog.setSize("xlarge");
  };

  /** @param {string} action */
  function perform(action) {
    const session = current();
    const run = async (words = "") => present(session, await chat(session, `${action} ${words}`));
    const title = NEEDS.get(action);
    if (title) dialog.replace(() => DialogPrompt({ title, onConfirm: run }));
    else void run();
  }

  const options = Object.entries(ACTIONS).map(([value, description]) => ({ title: value, value, description }));
  const menu = () => DialogSelect({ title: "takeback", options, onSelect: ({ value }) => perform(value) });
  const command = { namespace: "palette", category: "takeback" };
  api.keymap.registerLayer({
    commands: [
      { ...command, name: "takeback", title: "takeback", slashName: "takeback", run: () => dialog.replace(menu) },
    ],
  });

  api.slots.register({
    slots: {
      /** @type {(context: unknown, props: { session_id: string }) => unknown} */
      session_prompt_right: (_, props) => {
        void chat(props.session_id, "--line");
        const text = createElement("text");
        setProp(text, "fg", api.theme.current.textMuted);
        insert(text, () => (lines()[props.session_id] ? `${lines()[props.session_id]} · /takeback` : ""));
        return text;
      },
    },
  });

  api.event.on("session.idle", ({ properties }) => void chat(properties.sessionID, "--line"));
  const timer = setInterval(() => lines()[current() ?? ""] && chat(current(), "--line"), RECHECK_MS);
  api.lifecycle.onDispose(() => {
    clearInterval(timer);
    Reflect.deleteProperty(globalThis, CLAIMED);
  });

  // opencode's /undo puts back the files that git does not ignore, and its /redo brings them forward.
  api.event.on("session.updated", async ({ properties: { info } }) => {
    const first = info.revert?.messageID;
    if (first === reverts.get(info.id) || info.id !== current()) return;
    const was = reverts.get(info.id);
    if (first) reverts.set(info.id, first);
    else reverts.delete(info.id);

    // A new prompt also ends the revert, by deleting its messages.
    const message = api.state.session.messages(info.id).find((it) => it.id === (first ?? was));
    if (!message) return;
    const cut = first ? message.time.created : Date.now();
    present(info.id, await chat(info.id, "--rewound", `${cut}`), "takeback: should these files follow?");
  });
}

/** @type {TuiPluginModule} */
export default { id: `takeback:${import.meta.url}`, tui };

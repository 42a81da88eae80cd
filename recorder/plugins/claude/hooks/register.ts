// takeback for Claude Code: /takeback, the line under the prompt, and the offer after a rewind.

import type { EngineInterface as Engine, Register } from "claude-code";

const INSTALLED_AT = "takeback";

const TIMEOUT_MS = 600_000;
/** An undo in another terminal has no event, so the line is checked while it shows. */
const RECHECK_MS = 5_000;
const GO_AHEAD = "Go ahead";

type Answer = { text: string; asks: boolean; line?: string | null };

let isLineShown = false;

async function chat($: Engine, ...args: string[]): Promise<Answer> {
  const argv = [INSTALLED_AT, "--json", "--session", await $.session.id(), "chat", ...args];
  const { stdout, stderr } = await $.process.run(argv, { timeoutMs: TIMEOUT_MS });
  const answer: Answer = stdout ? JSON.parse(stdout) : { text: stderr, asks: false };
  isLineShown = Boolean(answer.line);
  $.ui.status(answer.line ? `${answer.line} · /takeback` : undefined);
  return answer;
}

/** The hooks report a program that does not work. */
function refreshLine($: Engine): Promise<unknown> {
  return chat($, "--line").catch(() => undefined);
}

/** Gives what is left to say. A dialog that is dismissed, or cannot open, is no yes. */
async function settle($: Engine, { text, asks }: Answer, question: string): Promise<string> {
  if (!asks) return text;
  const options = { header: "takeback", options: [GO_AHEAD, "Leave the files"] };
  const choice = await $.ui.ask(`${text}\n\n${question}`, options).catch(() => undefined);
  if (choice === GO_AHEAD) return (await chat($, "--", "yes")).text;
  return `${text}\nNothing is written yet. To go ahead: /takeback yes`;
}

/** A block of code, with a fence that nothing in it can close. */
function fenced(text: string): string {
  const fence = "`".repeat(Math.max(2, ...(text.match(/`+/g) ?? []).map((run) => run.length)) + 1);
  return `\n${fence}${text.startsWith("diff --git") ? "diff" : ""}\n${text}\n${fence}`;
}

/** When the first message that a rewind drops was sent. Only the transcript says that. */
async function timeOfCut($: Engine, kept: number): Promise<number | undefined> {
  const rows = await $.session.messages({ last: 4096 });
  const all = await $.session.messages({ id: await $.session.id() });
  if (!Array.isArray(rows) || !Array.isArray(all) || kept >= all.length) return undefined;
  const uuid = rows.at(Math.max(kept - all.length, -rows.length))?.uuid;
  const { transcriptPath } = await $.session.info();
  const { stdout } = await $.process.run(["grep", "-m1", "-F", `"uuid":"${uuid}"`, transcriptPath]);
  return Date.parse(JSON.parse(stdout).timestamp);
}

export const register: Register = (on) => {
  on("session.start", async ($, event, next) => {
    await $.command.register({
      name: "takeback",
      description: "See or take back what the replies changed",
      argumentHint: "[status|diff|undo|redo|mark NAME|help]",
    });
    if (event.isInteractive) {
      await refreshLine($);
      $.clock.every(RECHECK_MS, () => isLineShown && refreshLine($));
    }
    return next(event);
  });

  on("command.run", { command: "takeback" }, async ($, event) => {
    const text = await chat($, "--", event.args)
      .then((answer) => settle($, answer, "Go ahead with this plan?"))
      .catch((error) => `cannot run ${INSTALLED_AT}: ${error}`);
    // Names and contents are not for the model. It hears of an undo at its next turn.
    return { text: fenced(text), isTextDisplayOnly: true };
  });

  on("turn.complete", async ($, event, next) => {
    const result = await next(event);
    if (!event.agentId) await refreshLine($);
    return result;
  });

  on("session.load", async ($, event, next) => {
    const { id, messages } = event;
    const cut = id && messages ? await timeOfCut($, messages.length).catch(() => undefined) : undefined;
    // Beforehand: a rewind puts its prompt back in the editor, and a dialog waits until that is empty.
    const answer = cut ? await chat($, "--rewound", `${cut}`).catch(() => undefined) : undefined;
    const text = answer ? await settle($, answer, "Take the files back too?") : "";

    const result = await next(event);
    $.clock.after(1, () => {
      for (const line of text.split("\n").filter(Boolean)) $.ui.log(line);
      // By now Claude Code may have put some files back itself.
      void (cut ? chat($, "--rewound", `${cut}`).catch(() => undefined) : refreshLine($));
    });
    return result;
  });
};

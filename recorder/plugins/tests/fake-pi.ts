// As much of Pi as the extension uses.

import assert from "node:assert/strict";
import { EventEmitter } from "node:events";
import type { Loose, Scratch } from "./scratch.ts";

export class FakePi {
  readonly notices: string[] = [];
  /** The title and the rows or text of each dialog. */
  readonly dialogs: string[] = [];
  /** For the coming dialogs: a part of the row to pick, or the answer to a question. */
  readonly answers: (string | boolean)[] = [];
  readonly bus = new EventEmitter();
  readonly handlers: [string, Loose][] = [];
  readonly commands: Loose[] = [];
  readonly scratch: Scratch;
  readonly ctx: Loose;
  line: string | undefined;
  session = "one";
  leaf = "a";
  typed = "";
  settings = {};
  calls = 0;

  constructor(scratch: Scratch) {
    this.scratch = scratch;
    const ask = (...texts: string[]) => {
      this.dialogs.push(texts.join("\n"));
      return this.answers.shift();
    };
    this.ctx = {
      cwd: scratch.project,
      mode: "rpc",
      hasUI: true,
      isIdle: () => true,
      hasPendingMessages: () => false,
      sessionManager: { getSessionId: () => this.session, getLeafId: () => this.leaf },
      ui: {
        notify: (text: string) => this.notices.push(text),
        getEditorText: () => this.typed,
        confirm: async (title: string, text: string) => ask(title, text) === true,
        select: async (title: string, rows: string[]) => {
          const answer = ask(title, ...rows);
          return rows.find((row) => typeof answer === "string" && row.includes(answer));
        },
        setWidget: (_: string, lines?: string[]) => {
          this.line = lines?.join("\n");
        },
      },
    };
  }

  async load(binary?: string): Promise<this> {
    (await this.scratch.load("pi/takeback.ts", binary)).default({
      on: (name: string, handler: Loose) => this.handlers.push([name, handler]),
      registerCommand: (_: string, command: Loose) => this.commands.push(command),
      getSettings: () => this.settings,
      getAllTools: () => [{ name: "lookup", annotations: { readOnlyHint: true } }],
      events: {
        emit: (name: string, data: Loose) => this.bus.emit(name, data),
        on: (name: string, handler: Loose) => {
          this.bus.on(name, handler);
          return () => this.bus.off(name, handler);
        },
      },
    });
    return this;
  }

  /** Only a turn's start may have an answer, and a call if the test `mayBlock`: it would be a decision. */
  async emit(type: string, event: object = {}, mayBlock = false): Promise<Loose> {
    let answer: Loose;
    for (const [name, handler] of this.handlers) {
      if (name === type) answer = (await handler({ type, ...event }, this.ctx)) ?? answer;
    }
    if (type !== "before_agent_start" && !mayBlock) assert.equal(answer, undefined);
    return answer;
  }

  async call(toolName: string, input: object, work: () => unknown): Promise<void> {
    const event = { toolName, input, toolCallId: `call${this.calls++}` };
    await this.emit("tool_call", event);
    await work();
    await this.emit("tool_result", event);
    await this.emit("tool_execution_end", event);
  }

  bash(command: string): Promise<void> {
    return this.call("bash", { command }, () => this.scratch.bash(command));
  }

  /** Gives the note for the model. */
  async turn(command: string): Promise<string | undefined> {
    const answer = await this.emit("before_agent_start", { prompt: command });
    await this.bash(command);
    await this.emit("agent_settled");
    return answer?.message.content;
  }

  slash(text: string): Promise<void> {
    return this.commands.at(-1).handler(text, this.ctx);
  }
}

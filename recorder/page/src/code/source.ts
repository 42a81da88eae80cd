// A file's lines, with syntax colours that are worked out only for the parts in sight.

import { common, createLowlight } from "lowlight";

/** A piece of a line, and its classes. */
export type Token = [text: string, style: string];

/** A longer file is coloured in parts, which may mistake a comment that spans two of them. */
const PART_LINES = 1500;
const MAX_PART_LETTERS = 200_000;
const NAMES: Record<string, string> = { makefile: "makefile", gemfile: "ruby", env: "ini", vue: "xml", svelte: "xml" };

const lowlight = createLowlight(common);
type Node = ReturnType<typeof lowlight.highlight>["children"][number];

export class Source {
  /** Without their last newline. */
  readonly lines: string[];
  readonly lacksLastNewline: boolean;
  readonly #language: string | undefined;
  readonly #parts = new Map<number, Token[][]>();

  constructor(name: string, text: string) {
    this.lines = text.split("\n");
    this.lacksLastNewline = this.lines.at(-1) !== "";
    if (!this.lacksLastNewline) this.lines.pop();

    const ending = name.toLowerCase().split(/[./]/).at(-1) ?? "";
    const language = Object.hasOwn(NAMES, ending) ? NAMES[ending] : ending;
    this.#language = language && /^[a-z+]+$/.test(language) && lowlight.registered(language) ? language : undefined;
  }

  tokens(line: number): Token[] {
    const start = line - (line % PART_LINES);
    const part = this.#parts.get(start) ?? this.#colour(start);
    this.#parts.set(start, part);
    return part[line - start] ?? [[this.lines[line] ?? "", ""]];
  }

  #colour(start: number): Token[][] {
    const text = this.lines.slice(start, start + PART_LINES).join("\n");
    if (!this.#language || text.length > MAX_PART_LETTERS) return [];

    const lines: Token[][] = [[]];
    const walk = (node: Node, style: string): void => {
      if (node.type === "element") {
        for (const child of node.children) walk(child, [node.properties.className].flat().join(" "));
      } else if (node.type === "text") {
        for (const [index, piece] of node.value.split("\n").entries()) {
          if (index > 0) lines.push([]);
          lines.at(-1)?.push([piece, style]);
        }
      }
    };
    for (const node of lowlight.highlight(this.#language, text).children) walk(node, "");
    return lines;
  }
}

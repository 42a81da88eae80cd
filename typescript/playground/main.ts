// Analyzes the command again at each key.

import { type Analysis, analyze, type Effect, memoryFileSystem, type Options, split } from "../built/library/index.js";
import { HOME, markedRows, PROJECT, parseTree, shortened } from "./tree.ts";

const EXAMPLES = {
  "A loop": `for f in src/*.py; do sed -i.bak 's/foo/bar/' "$f"; done && rm -r build`,
  find: "find . -name '*.log' -delete",
  "A symlink": "echo hello > latest && chmod +x src/main.py",
  "A package script": "npm run clean",
  Python: `python3 -c "import shutil; shutil.move('notes.md', 'src')"`,
  "What cannot be known": "pytest > report.txt",
};

const TREE = `build/app.o
logs/app.log
logs/old.log
latest -> logs/app.log
notes.md
package.json: {"scripts": {"clean": "rm -rf build logs/*.log"}}
src/main.py: print("foo")
src/util.py
~/.bashrc`;

const VERBS = { write: "writes", delete: "deletes", metadata: "changes the mode or times of" };
const MARKS = { write: "written", delete: "deleted", metadata: "mode or times" };
/** A brace expansion can name a hundred thousand paths. */
const MOST_EFFECTS = 500;

const element = <Kind extends HTMLElement>(id: string) => document.getElementById(id) as Kind;
const command = element<HTMLTextAreaElement>("command");
const tree = element<HTMLTextAreaElement>("tree");
const userland = element<HTMLSelectElement>("userland");

function update(): void {
  try {
    const files = parseTree(tree.value);
    const analysis = analyze(command.value, {
      cwd: PROJECT,
      env: { HOME, PWD: PROJECT, PATH: "/usr/bin:/bin" },
      userland: userland.value as Options["userland"],
      fileSystem: memoryFileSystem(files),
    });
    const shown = { ...analysis, effects: analysis.effects.slice(0, MOST_EFFECTS) };
    const marks = markedRows(files, shown).map(({ path, isDirectory, ops }) =>
      row(shortened(path) + (isDirectory ? "/" : ""), ops.map((op) => MARKS[op]).join(", "), ops.at(-1)),
    );
    show(verdict(analysis), analysis.complete ? "write" : "unknown", parts(shown), marks);
  } catch (error) {
    show(`The files cannot be read: ${(error as Error).message}.`, "delete", [], []);
  }
}

function show(text: string, colour: string, parts: HTMLElement[], marks: HTMLElement[]): void {
  Object.assign(element("verdict"), { textContent: text, className: colour });
  element("parts").replaceChildren(...parts);
  element("marks").replaceChildren(...marks);
}

function verdict({ complete, effects }: Analysis): string {
  const cut = effects.length > MOST_EFFECTS ? ` The first ${MOST_EFFECTS} of ${effects.length} changes are shown.` : "";
  if (!complete) return `Not complete: more may change than is marked.${cut}`;
  return effects.length > 0 ? `Complete: nothing else can change.${cut}` : "Complete: it changes nothing.";
}

function parts({ effects, unknown }: Analysis): HTMLElement[] {
  const text = ({ span }: Pick<Effect, "span">) => split(command.value, span)[1];
  const below = ({ scope, pattern }: Effect) => (scope === "entry" ? "" : `/${pattern ?? "**"}`);
  return [
    ...effects.map((it) => row(text(it), `${VERBS[it.op]} ${shortened(it.path)}${below(it)}`, it.op)),
    ...unknown.map((it) => row(text(it), `unknown: ${it.message}`, "unknown")),
  ];
}

function row(left: string, right: string, className = ""): HTMLElement {
  const item = Object.assign(document.createElement("li"), { className });
  for (const textContent of [left, right]) item.append(Object.assign(document.createElement("span"), { textContent }));
  return item;
}

for (const [textContent, example] of Object.entries(EXAMPLES)) {
  const button = Object.assign(document.createElement("button"), { textContent });
  button.addEventListener("click", () => {
    command.value = example;
    update();
  });
  element("examples").append(button);
}

command.value = EXAMPLES["A loop"];
tree.value = TREE;
for (const input of [command, tree, userland]) input.addEventListener("input", update);
update();

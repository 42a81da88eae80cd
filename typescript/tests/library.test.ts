import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { tmpdir } from "node:os";
import { after, test } from "node:test";
import { analyze, analyzePatch, covers, memoryFileSystem, split } from "../built/library/index.js";

const scratch = fs.realpathSync(fs.mkdtempSync(`${tmpdir()}/bashpaths-`));
after(() => fs.rmSync(scratch, { recursive: true }));

function project(script: string) {
  const cwd = fs.mkdtempSync(`${scratch}/`);
  execFileSync("bash", ["-ec", script], { cwd });
  return cwd;
}

const tree = { "/p/a.md": "", "/p/list": "x\ny\n", "/p/build/app.o": "", "/p/out": null, "/p/link": { link: "list" } };
const inMemory = { cwd: "/p", fileSystem: memoryFileSystem(tree) };

test("it reads this machine's files, variables and rules", () => {
  const cwd = project(`touch a.md; mkdir bashpaths; printf '[render]\\nwrites = ["-o"]' >bashpaths/rules.toml`);
  Object.assign(process.env, { XDG_CONFIG_HOME: cwd, PAGE: "page" });

  const analysis = analyze('rm *.md; render -o "$PAGE"', { cwd });
  assert.deepEqual([analysis.complete, analysis.files], [true, [`${cwd}/a.md`, `${cwd}/page`]]);
  assert.equal(analyze('touch "$NOT_SET"x', { cwd }).complete, false);
  assert.deepEqual(analyze('touch "$PAGE"x', { cwd, env: { PAGE: undefined } }).files, [`${cwd}/x`]);
  assert.deepEqual(analyze("touch x", { cwd: "." }).files, [`${fs.realpathSync(".")}/x`]);

  // Nothing of this machine goes with another's files.
  for (const command of ['touch "$PAGE"', "render -o x"]) assert.equal(analyze(command, inMemory).complete, false);
  assert.equal(analyze("touch x", { ...inMemory, cwd: undefined }).complete, false);
});

test("no variable is taken for unset by mistake", (t) => {
  assert.deepEqual(analyze('touch "$OUT"x', { ...inMemory, env: Object.create({ OUT: "o" }) }).files, ["/p/ox"]);

  t.after(() => delete process.env.CDPATH);
  process.env.CDPATH = "/caf\ufffd";
  const { complete, unknown } = analyze("cd src; touch a", { cwd: project("mkdir src") });
  assert.deepEqual([complete, unknown[0]?.message], [false, "the analysis stopped: the variable CDPATH is not UTF-8"]);
});

test("it reads a tree in memory", () => {
  const analysis = analyze('for f in *.md $(cat link); do touch "out/$f"; done; echo >link; rm -r build', inMemory);
  assert.equal(analysis.complete, true);
  assert.deepEqual(analysis.files, ["/p/list", "/p/out/a.md", "/p/out/x", "/p/out/y"]);
  assert.deepEqual(
    ["/p/build", "/p/build/app.o", "/p/builder"].map((path) => covers(analysis, path)),
    [true, true, false],
  );
  assert.deepEqual(analyzePatch("*** Begin Patch\n*** Delete File: a.md\n*** End Patch\n", inMemory).files, [
    "/p/a.md",
  ]);
});

test("names that are not UTF-8 are not lost", { skip: process.platform !== "linux" }, () => {
  const cwd = project("mkdir -p d/$'caf\\351' e; ln -s ../../e/target d/$'caf\\351'/link");
  assert.deepEqual(analyze("for f in d/*/link; do echo >$f; done", { cwd }).files, [`${cwd}/e/target`]);
  assert.deepEqual(analyze("rm -r d/*", { cwd }).dirs, [`${cwd}/d`]);
});

test("spans count bytes, and half a surrogate pair is what a shell would get", () => {
  const command = "echo 'é😀'; touch \ud800";
  const { files, effects } = analyze(command, inMemory);
  assert.deepEqual(files, ["/p/\ufffd"]);
  assert.deepEqual(split(command, effects[0]?.span ?? [0, 0]), ["echo 'é😀'; ", "touch \ufffd", ""]);
});

test("numbers past 32 bits keep their meaning", () => {
  const cases = {
    's=abc; touch "x${s:4294967297}"': "/p/x",
    "python3 -c \"open('abc'[:4294967297], 'w')\"": "/p/abc",
    "node -e \"fs.writeFileSync(['a'][4294967296] ?? 'b', '')\"": "/p/b",
  };
  for (const [command, file] of Object.entries(cases)) {
    const analysis = analyze(command, inMemory);
    assert.ok(!analysis.complete || covers(analysis, file), command);
  }
});

test("what a file system cannot show is unknown", () => {
  const fail = () => assert.fail("no connection");
  const analysis = analyze("rm $(cat list)", { cwd: "/p", fileSystem: { ...inMemory.fileSystem, read: fail } });
  assert.equal(analysis.complete, false);
});

test("a file system may ask for an analysis", () => {
  const read = () => analyze("touch inner", inMemory).files.join();
  const analysis = analyze("touch $(cat list).o", { cwd: "/p", fileSystem: { ...inMemory.fileSystem, read } });
  assert.deepEqual(analysis.files, ["/p/inner.o"]);
});

test("bad arguments are named, and the next analysis works", () => {
  const cases: [unknown, object, RegExp][] = [
    [undefined, {}, /command must be a string/],
    ["ls", { cwd: 1 }, /`cwd`/],
    ["ls", { cdw: "/p" }, /no option `cdw`/],
    ["ls", { env: new Map() }, /`env` must be/],
    ["ls", { shell: "fish" }, /`shell` must be bash or user/],
    ["ls", { userland: "sun" }, /`userland`/],
    ["ls", { env: { A: 1 } }, /expected a string/],
    ["ls", { rules: "[x]" }, /`rules`: .*read-only/],
    ["ls", { fileSystem: fs }, /no method `kind`/],
    ["rm a", { fileSystem: { ...inMemory.fileSystem, kind: async () => "file" } }, /not \[object Promise\]/],
    ["rm *", { fileSystem: { ...inMemory.fileSystem, readDir: () => ["a.md"] } }, /a kind must be/],
  ];
  for (const [command, options, message] of cases) {
    assert.throws(() => analyze(command as string, { ...inMemory, ...options }), message);
  }
  assert.throws(() => analyze("ls", "/p" as never), /options must be an object/);
  assert.throws(() => memoryFileSystem({ "/a": "", "/a/b": "" }), /two kinds/);
  assert.deepEqual(analyze("touch x", inMemory).files, ["/p/x"]);
});

test("hostile commands get an incomplete answer", () => {
  const nested = (open: string, close: string) => `${open.repeat(5000)}touch x${close.repeat(5000)}`;
  const commands = [nested("$(", ")"), nested("{ ", "; }"), "f() { f; touch $1; }; f $RANDOM", "x".repeat(20 << 20)];
  for (const command of [...commands, "touch {1..999}{1..999}{1..999}"]) {
    const analysis = analyze(command, inMemory);
    assert.ok(!analysis.complete || analysis.dirs.includes("/p"), command.slice(0, 20));
  }
});

test("with no stack left, the answer is incomplete and not an error", () => {
  const command = `${"( ".repeat(40)}touch x${" )".repeat(40)}`;
  const seen = new Set<string>();
  const descend = (): void => {
    try {
      descend();
    } catch {}
    if (!seen.has("/p/x")) seen.add(((it) => it.unknown[0]?.reason ?? it.files.join())(analyze(command, inMemory)));
  };
  descend();
  assert.ok(seen.has("limit") && seen.has("/p/x") && !seen.has(""), [...seen].join());
});

// Bundles the library and the playground into built/, around the module that `scripts/npm library` has compiled.

import { execFileSync } from "node:child_process";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { build } from "esbuild";

const target = resolve("..", process.env.CARGO_TARGET_DIR ?? "target");
rmSync("built", { recursive: true, force: true });

// The module is part of the script, so that no bundler has to be told of a second file.
await build({
  entryPoints: ["src/index.ts"],
  outdir: "built/library",
  bundle: true,
  format: "esm",
  target: "es2023",
  alias: { "bashpaths-engine": `${target}/wasm32-wasip1/wasm/bashpaths_engine.wasm` },
  loader: { ".wasm": "base64" },
});
const declarations = "--declaration --emitDeclarationOnly --outDir built/types --allowImportingTsExtensions";
const settings = "--strict --target es2024 --module preserve --types node --skipLibCheck";
execFileSync("tsc", `${declarations} ${settings} src/index.ts src/module.d.ts`.split(" "), { stdio: "inherit" });
for (const name of ["index", "memory", "types"]) {
  const text = readFileSync(`built/types/${name}.d.ts`, "utf8");
  writeFileSync(`built/library/${name}.d.ts`, text.replaceAll('.ts";', '.js";'));
}

// One file, so that it works from a disk as well as from a server.
const { outputFiles } = await build({
  entryPoints: ["playground/main.ts"],
  bundle: true,
  format: "esm",
  minify: true,
  write: false,
});
const script = `<script type="module">${outputFiles[0]?.text}</script>`;
const page = readFileSync("playground/index.html", "utf8").replace("<!-- script -->", () => script);
writeFileSync("built/playground.html", page);

// Bundles the page into built/, which is committed so that `cargo install` needs no Node.

import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { build } from "esbuild";

const { metafile } = await build({
  entryPoints: [
    { in: "src/main.tsx", out: "page" },
    { in: "src/style/page.css", out: "page" },
  ],
  outdir: "built",
  bundle: true,
  minify: true,
  target: "es2023",
  metafile: true,
});

const packages = Object.keys(metafile.inputs).flatMap(
  (path) => path.match(/^node_modules\/(@[^/]+\/)?[^/]+/)?.[0] ?? [],
);
const licences = [...new Set(packages)].sort().map((folder) => {
  const file = readdirSync(folder).find((name) => /^licen[cs]e/i.test(name));
  return `${folder.replace("node_modules/", "")}\n\n${readFileSync(`${folder}/${file}`, "utf8").trim()}`;
});
const script = readFileSync("built/page.js", "utf8");
writeFileSync("built/page.js", `${script}/*! This page includes:\n\n${licences.join("\n\n\n")}\n*/\n`);

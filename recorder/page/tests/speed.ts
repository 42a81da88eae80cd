// The page's speed targets. docs/speed.md has the method. It exits 1 if one is missed.

import { browser, open } from "./browser.ts";
import { Project } from "./project.ts";

const cleanups: (() => unknown)[] = [];
const t = { after: (task: () => unknown) => cleanups.push(task) };

async function median(work: () => unknown): Promise<number> {
  const times: number[] = [];
  for (let round = 0; round < 5; round++) {
    const start = performance.now();
    await work();
    times.push(performance.now() - start);
  }
  return times.sort((one, other) => one - other)[2] ?? 0;
}

function report(what: string, ms: number, most: number): void {
  console.log(`${what}: ${ms.toFixed(0)} ms, of at most ${most.toFixed(0)}`);
  if (ms > most) process.exitCode = 1;
}

/** The 95th percentile of the time between frames, while it scrolls by two screens a second. */
function frames(list: Element): Promise<number> {
  const times: number[] = [];
  return new Promise((done) => {
    const step = (time: number) => {
      list.scrollTop += 25;
      if (times.push(time) < 240) return void requestAnimationFrame(step);
      const gaps = times.slice(1).map((time, index) => time - (times[index] ?? 0));
      done(gaps.sort((one, other) => one - other)[Math.floor(gaps.length * 0.95)] ?? 0);
    };
    requestAnimationFrame(step);
  });
}

for (const [what, setup, list] of [
  [
    "10,000 files",
    "mkdir d; cd d; seq -f 'let a%g = 1;' 100000 | split -l10 -a4 --additional-suffix=.js",
    "Changed files",
  ],
  ["100,000 lines", "mkdir d; seq -f 'let a%g = 1;' 50000 >d/long.js", "Changed lines"],
] as const) {
  const project = new Project(setup);
  project.reply(what, ["sed -i 's/= 1/= 2/' d/*"]);
  const diff = await median(() => project.takeback("diff"));
  const { page, see } = await open(t, project);
  const usable = await median(() => page.reload().then(() => see("let a1 = 2;", ".added")));
  report(`${what}, until the first diff shows (takeback diff takes ${diff.toFixed(0)} ms)`, usable, 2 * diff + 1000);
  report("  a frame while it scrolls", await page.getByRole("region", { name: list }).evaluate(frames), 34);

  let serial = 0;
  const appears = await median(() => {
    project.reply("next", [`touch new${++serial}`]);
    return see(`touch new${serial}`, "nav");
  });
  report("  a new step, with its hooks", appears, 1000);
}

for (const task of cleanups) await task();
await browser.close();

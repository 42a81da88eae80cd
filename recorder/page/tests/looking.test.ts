// What the page shows.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { browser, open } from "./browser.ts";
import { Project, until } from "./project.ts";
import { shop } from "./shop.ts";

after(() => browser.close());

test("the timeline has replies, steps, git, marks and the user's edits, and grows by itself", async (t) => {
  const project = shop();
  const { see, audit } = await open(t, project);
  for (const text of [
    "conversation c1",
    "Round the total to",
    "rm -r data",
    /git: committed/,
    "tests-pass",
    "Your edits",
  ]) {
    await see(text, "nav");
  }
  await audit("timeline");

  project.send("turn_start", { prompt: "another agent", session: "two", host: "pi" });
  project.send("before", { command: "touch late", session: "two", host: "pi" });
  await see("Running: touch late");
  project.bash("touch late");
  project.send("after", { session: "two", host: "pi" });
  await see("pi · conversation c2");
  await see("another agent", "main");
});

test("the pill opens the last reply's files, and each its diff", async (t) => {
  const { page, click, see, audit } = await open(t, shop());
  await click("5 files changed +5 −4", "link");
  await see("tax.ts", ".files");
  const rows = (await page.locator(".file-row").allInnerTexts()).map((text) => text.replace(/\s+/g, " "));
  assert.deepEqual(rows, [
    "logo.svg +1 −1 assets/",
    "orders.csv +0 −1 data/ deleted",
    "cart.ts +3 −2 src/",
    "catalog.ts +0 −0 src/ renamed",
    "tax.ts +1 −0 src/ new",
  ]);
  for (const name of ["Before", "After"]) {
    await until(
      async () => (await page.getByRole("img", { name }).evaluate((it: HTMLImageElement) => it.naturalWidth)) === 90,
    );
  }
  await audit("images");

  await click(/^cart.ts/, "link");
  await see("country: string", ".split .added mark");
  await see("import", ".added .hljs-keyword");
  await audit("split");
  assert.equal(await page.getByText("isEmpty").count(), 0);
  await click(/^Show \d+ unchanged lines/);
  await see("isEmpty");
  await click("Side by side");
  await see("total()", ".unified .removed");
  await audit("unified");
});

test("a file has its versions and its blame, every view has an address, and Back works", async (t) => {
  const { page, click, see, audit } = await open(t, shop(), { colorScheme: "dark" });
  await click(/^cart.ts/, "link");
  await see("taxRate", ".added");
  await audit("dark");
  await click("Blame", "link");
  await see("Before the history");
  await see("Make the tax rate", ".author");
  await audit("blame");

  await click("History", "link");
  await see("Round the total to whole cents", ".versions");
  await audit("history");
  await page.getByRole("link", { name: "View" }).last().click();
  await see("Math.round(sum * 1.19)", ".whole");
  await page.reload();
  await see("Math.round(sum * 1.19)", ".whole");
  await page.goBack();
  await see("The history begins here");
  await page.goBack();
  await see("Before the history");
});

test("it searches paths, prompts and commands, and switches projects", async (t) => {
  const project = shop();
  new Project("", { home: project.env.HOME, name: "blog" }).reply("write a post", ["touch post.md"], {
    session: "two",
  });
  const { page, see } = await open(t, project);
  const titles = () => page.locator("nav .step .title").allInnerTexts();
  for (const [words, expected] of [
    ["ORDERS.csv", /^rm -r data$/],
    ["whole cents", /^sed.*,git commit[^,]*$/],
    ["mv src", /^mv src[^,]*$/],
  ] as const) {
    await page.getByRole("searchbox").fill(words);
    await until(async () => expected.test((await titles()).join()));
  }
  await page.getByRole("searchbox").fill("nowhere");
  await see("Nothing matches");

  await page.getByRole("combobox").selectOption({ index: 1 });
  await see("post.md", ".files");
});

test("the keyboard reaches it all", async (t) => {
  const project = shop();
  const { page, see } = await open(t, project);
  await see("logo.svg", ".heading");
  for (const [key, text, within] of [
    ["n", "orders.csv", ".heading"],
    ["j", "README.md", ".heading"],
    ["k", "logo.svg", ".heading"],
    ["?", "side by side", "#keys"],
    ["u", "src/tax.ts", "dialog"],
  ] as const) {
    await page.keyboard.press(key);
    await see(text, within);
  }
  await until(() => page.getByRole("button", { name: "Go ahead" }).isEnabled());
  await page.keyboard.press("Tab");
  await page.keyboard.press("Enter");
  await see("Done: 6 files went back.");
  await page.keyboard.press("/");
  assert.equal(await page.evaluate(() => document.activeElement?.tagName), "INPUT");
});

test("a narrow window shows one pane at a time", async (t) => {
  const { page, click, see, audit } = await open(t, shop(), { viewport: { width: 400, height: 760 } });
  await click(/^Make the tax rate/, "link");
  await click(/^cart.ts/, "link");
  await see("taxRate", ".unified .added");
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 400);
  await audit("narrow");
  await click("← Files", "link");
  await click("← Timeline", "link");
  await see("rm -r data", "nav");
});

test("it says what to do when there is nothing, a wrong address, or no server", async (t) => {
  const project = new Project("");
  const { page, server, address, errors, see, audit } = await open(t, project);
  await see("Nothing has been recorded here");
  await audit("empty");
  project.reply("begin", ["touch first"]);
  await see("first", ".heading");
  await page.goto(`${address}#id=t99`);
  await see("There is no t99 in the store");

  assert.deepEqual(errors, []);
  server.kill();
  await see("takeback web has stopped");
  await see("begin", "nav");
  await audit("stopped");
  await page.goto("about:blank");
  errors.length = 0;
});

test("of a long diff only what is in sight is drawn, down to its end", async (t) => {
  const project = new Project("");
  project.reply("generate", ["seq -f 'let line%g = 1;' 100000 >long.js"]);
  const { page, see } = await open(t, project);
  await see("line1 =");
  assert.ok((await page.locator(".row").count()) < 200);
  await page.getByRole("region", { name: "Changed lines" }).press("End");
  await see("line100000 =");
});

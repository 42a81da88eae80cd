// What the page's buttons do.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { browser, open } from "./browser.ts";
import { Project } from "./project.ts";
import { shop } from "./shop.ts";

after(() => browser.close());

test("a reply goes back and comes again, and the pill with it", async (t) => {
  const project = shop();
  const { page, click, see, goAhead, audit } = await open(t, project);
  await click("Undo this reply");
  await see("data/orders.csv", "dialog");
  await audit("plan");
  await click("Cancel");
  assert.equal(project.read("data/orders.csv"), undefined);

  await click("Undo this reply");
  await goAhead();
  assert.equal(project.bash("git status --short; cat data/*"), " M README.md\n1,socks\n");
  await page.locator(".pill").waitFor({ state: "detached" });
  assert.match(project.send("turn_start").note ?? "", /took back/);

  await click("Redo the last undo");
  await goAhead();
  await see("5 files changed", ".pill");
  assert.equal(project.read("data/orders.csv"), undefined);
});

test("a step, a file and a hunk go back by themselves", async (t) => {
  const project = shop();
  const { page, click, see, goAhead } = await open(t, project);
  await click(/^rm -r data/, "link");
  await click("Undo this step");
  await goAhead();
  assert.equal(project.read("data/orders.csv"), "1,socks\n");

  await click(/^Make the tax rate/, "link");
  await click(/^catalog.ts/, "link");
  await see("src/items.ts", ".heading");
  await click("Undo this file");
  await goAhead();
  assert.equal(project.bash("ls src"), "cart.ts\nitems.ts\ntax.ts\n");

  project.bash("sed -i s/customer/buyer/ src/cart.ts; sed -i s/isEmpty/isBare/ src/cart.ts");
  await click(/^cart.ts/, "link");
  await see("taxRate", ".added");
  await page.getByRole("button", { name: "Undo this hunk" }).last().click();
  await goAhead();
  assert.match(project.read("src/cart.ts") ?? "", /import { taxRate }.*buyer.*isBare.*total\(\).*1.19/s);
  await page.locator(".file").getByText("country: string").waitFor({ state: "detached" });
  await click("Undo this hunk");
  await goAhead();
  assert.doesNotMatch(project.read("src/cart.ts") ?? "", /taxRate/);
});

test("it rewinds to a mark, and restores any version", async (t) => {
  const project = shop();
  const { click, see, goAhead } = await open(t, project);
  await click(/^cart.ts/, "link");
  await click("History", "link");
  await click("Restore the original");
  await goAhead();
  assert.match(project.read("src/cart.ts") ?? "", /return sum \* 1.19/);
  assert.ok(project.read("src/tax.ts"));

  await click(/tests-pass/, "link");
  await see("Changes since the mark");
  await click("Rewind to here");
  await goAhead();
  assert.equal(project.bash("git status --short"), "");
});

test("a plan that has gone stale is shown anew, and a conflict waits for a choice", async (t) => {
  const project = new Project("echo one >a");
  project.send("turn_start", { prompt: "edit" });
  project.shell("echo two >a");
  const { page, click, see, goAhead, audit } = await open(t, project);
  await click("Undo this reply");
  await see("claude is still working");

  project.bash("echo mine >a");
  await click("Go ahead");
  await see("This is the new plan");
  await see("Later changes are in the way");
  assert.ok(await page.getByRole("button", { name: "Go ahead" }).isDisabled());
  assert.equal(project.read("a"), "mine\n");
  await audit("conflict");

  await page.getByLabel("Write conflict markers").check();
  await goAhead();
  await see("Partly done");
  assert.match(project.read("a") ?? "", /<<<<<<<.*mine.*one/s);
});

test("what cannot come back is said before and after", async (t) => {
  const project = new Project(
    `mkdir -p ~/.config/takeback; echo 'exclude = ["key"]' >~/.config/takeback/config.toml; echo k >key; echo a >a`,
  );
  project.reply("clean", ["rm key a"]);
  const { click, see, goAhead } = await open(t, project);
  await click("Undo this reply");
  await see("Some of this cannot be taken back");
  await goAhead();
  await see(/key: .*excluded/, ".result");
  assert.equal(project.read("a"), "a\n");
});

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { test } from "node:test";
import { chromium } from "playwright-core";

test("the playground marks what a typed command writes in a typed tree", async (t) => {
  const executablePath = execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim();
  const browser = await chromium.launch({ executablePath });
  t.after(() => browser.close());
  const [page, problems] = [await browser.newPage({ viewport: { width: 1100, height: 820 } }), [] as string[]];
  page.on("pageerror", (error) => problems.push(error.message));
  page.on("request", (request) => request.url().startsWith("file:") || problems.push(request.url()));
  const marked = () => page.locator("#marks li:not([class=''])").allTextContents();

  await page.goto(new URL("../built/playground.html", import.meta.url).href);
  await page.getByText("Complete: nothing else can change.").waitFor();
  if (process.env.PICTURE) await page.screenshot({ path: process.env.PICTURE });
  for (const button of await page.getByRole("button").all()) {
    await button.click();
    const expected = (await button.textContent()) === "What cannot be known" ? /^Not complete/ : /^Complete: nothing/;
    assert.match((await page.getByRole("status").textContent()) ?? "", expected);
  }

  await page.getByLabel("Files before").fill("<b>.txt\r\n  keep.md\nold/a\n\nlist: new");
  await page.getByLabel("Command").fill("rm -r *.txt old; touch $(cat list)");
  assert.deepEqual(await marked(), ["<b>.txtdeleted", "newwritten", "old/deleted", "old/adeleted"]);

  await page.getByLabel("Command").fill("rm ./*$((RANDOM)).md");
  await page.getByLabel("Files before").fill("a1.md\na1.txt");
  assert.deepEqual(await marked(), ["a1.mddeleted"]);

  await page.getByLabel("Files before").fill("a\na/b");
  assert.match((await page.getByRole("status").textContent()) ?? "", /cannot be read.*two kinds/);
  assert.deepEqual(problems, []);
});

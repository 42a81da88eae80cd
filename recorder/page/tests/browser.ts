// The page of a project, open in Chromium.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import axe from "axe-core";
import { type BrowserContextOptions, chromium } from "playwright-core";
import { BINARY, type Project } from "./project.ts";

export const browser = await chromium.launch({ executablePath: "/usr/bin/chromium" });

type Cleaner = { after(task: () => unknown): void };

export async function serve(t: Cleaner, project: Project) {
  const server = spawn(BINARY, ["-C", project.address, "web", "--no-open"], { env: project.env });
  t.after(() => server.kill());
  const [line] = await once(server.stdout, "data");
  return { server, address: String(line).trim() };
}

/** The test fails if the console gets an error that it has not taken out of `errors`. */
export async function open(t: Cleaner, project: Project, options: BrowserContextOptions = {}) {
  const context = await browser.newContext({ viewport: { width: 1440, height: 820 }, ...options });
  const [page, errors] = [await context.newPage(), [] as string[]];
  page.setDefaultTimeout(60_000);
  page.on("console", (message) => message.type() === "error" && errors.push(message.text()));
  page.on("pageerror", (error) => errors.push(String(error)));
  t.after(async () => {
    const seen = [...errors];
    await context.close();
    assert.deepEqual(seen, []);
  });
  const { server, address } = await serve(t, project);
  await page.goto(address);

  const click = (name: string | RegExp, role: "button" | "link" = "button") =>
    page.getByRole(role, { name, exact: true }).first().click();
  const see = (text: string | RegExp, within = "body") => page.locator(within).getByText(text).first().waitFor();
  const goAhead = async () => {
    await click("Go ahead");
    await page.getByRole("dialog").waitFor({ state: "detached" });
  };
  /** Also leaves a picture in target/page. */
  const audit = async (name: string) => {
    await page.locator(".loading").first().waitFor({ state: "detached" });
    await page.screenshot({ path: `/tmp/output/${name}.png` });
    await page.evaluate(axe.source);
    const { violations } = (await page.evaluate("axe.run()")) as axe.AxeResults;
    const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
    assert.deepEqual(
      serious.flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html} ${node.failureSummary}`)),
      [],
    );
  };
  return { page, server, address, errors, click, see, goAhead, audit };
}

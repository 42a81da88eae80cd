// Who else can reach the page, and what recorded text can do in it.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, statSync } from "node:fs";
import { createServer, type IncomingMessage, request } from "node:http";
import type { AddressInfo } from "node:net";
import { after, test } from "node:test";
import { browser, open, serve } from "./browser.ts";
import { BINARY, Project, until } from "./project.ts";

after(() => browser.close());

test("without the secret, the right host and the right origin, there is no answer", async (t) => {
  const { address } = await serve(t, new Project(""));
  const { origin, port } = new URL(address);
  const status = async (url: string, headers = {}) => {
    const sent = request(url, { method: "POST", headers }).end('{"call": "projects"}');
    const [response] = (await once(sent, "response")) as [IncomingMessage];
    return response.resume().statusCode;
  };

  assert.equal(await status(`${address}call`, { origin }), 200);
  for (const path of ["/", "/call", "//call", `/${"0".repeat(32)}/call`])
    assert.equal(await status(origin + path), 403);
  for (const headers of [{ host: `evil.test:${port}` }, { origin: "http://127.0.0.1:1" }, { origin: "null" }]) {
    assert.equal(await status(`${address}call`, headers), 403);
  }
  const listening = readFileSync("/proc/net/tcp", "utf8").match(/\w+(?=:\w+ 0+:0000 0A)/g);
  assert.deepEqual(listening, ["0100007F"]);
});

test("another site cannot read or undo, even if it has learnt the address", async (t) => {
  const project = new Project("");
  project.reply("make", ["touch made"]);
  const { address } = await serve(t, project);
  const { id } = JSON.parse(project.takeback("undo", "--json", "--dry-run")).plan;
  const site = createServer((_, response) => response.end("another site")).listen(0, "127.0.0.1");
  t.after(() => site.close().closeAllConnections());
  await once(site, "listening");

  const page = await browser.newPage();
  await page.goto(`http://127.0.0.1:${(site.address() as AddressInfo).port}/`);
  const body = JSON.stringify({ call: "apply", action: { verb: "undo", id: "t1" }, plan: id });
  const attempt = (mode: RequestMode) =>
    page.evaluate(
      (it) =>
        fetch(it.url, { method: "POST", ...it }).then(
          (answer) => answer.text(),
          () => "",
        ),
      { url: `${address}call`, body, mode },
    );
  assert.deepEqual([await attempt("cors"), await attempt("no-cors"), project.read("made")], ["", "", ""]);

  await page.setContent(`<iframe src="${address}"></iframe>`);
  assert.equal(await page.frameLocator("iframe").locator("header").count(), 0);
  await fetch(`${address}call`, { method: "POST", body });
  assert.equal(project.read("made"), undefined);
});

test("the secret is on no command line, where other users would see it", async (t) => {
  const project = new Project(
    `mkdir ~/bin; printf '#!/bin/sh\necho "$@" >~/project/opened' >~/bin/xdg-open; chmod +x ~/bin/*`,
  );
  const server = spawn(BINARY, ["web"], { env: { ...project.env, PATH: `${project.env.HOME}/bin` } });
  t.after(() => server.kill());
  const address = String(await once(server.stdout, "data")).trim();

  await until(() => project.read("opened"));
  const file = project.read("opened")?.trim() ?? "";
  assert.equal(statSync(file).mode & 0o077, 0);
  const page = await browser.newPage();
  await page.goto(`file://${file}`);
  await page.waitForURL(address);
  await page.getByText("Nothing has been recorded here").waitFor();
});

test("names, prompts and contents stay text, and an SVG stays a picture", async (t) => {
  const trap = `<img src=x onerror="window.sprung=1">`;
  const svg = `<svg xmlns="http://www.w3.org/2000/svg" onload="top.sprung=1"><script>top.sprung=1</script><image href="http://127.0.0.1:1/"/></svg>`;
  const project = new Project("");
  project.reply(trap, [
    `echo '${trap}' >'${trap}.html'; echo '${svg}' >z.svg; printf 'a\\342\\200\\256b' >$'odd\\xff%41#&\\n'`,
  ]);
  const { page, address, click, see, goAhead } = await open(t, project);
  const elsewhere: string[] = [];
  page.on(
    "request",
    (sent) => sent.url().startsWith(address) || sent.url().startsWith("data:") || elsewhere.push(sent.url()),
  );

  for (const within of ["nav", ".summary", ".heading", ".added"]) await see(trap, within);
  await click(/^z.svg/, "link");
  await page.getByRole("img", { name: "After" }).waitFor();
  await click(/^odd/, "link");
  await see("a\\u{202e}b", ".added");
  await click("Undo this file");
  await goAhead();

  assert.equal(project.bash("ls | wc -l"), "2\n");
  assert.deepEqual([await page.evaluate("window.sprung"), elsewhere], [undefined, []]);
});

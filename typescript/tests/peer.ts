// Gives the library's answers, and its times, to the Rust tests and benchmark. Each line is one request.

import { createInterface } from "node:readline";
import { analyze } from "../built/library/index.js";

for await (const line of createInterface({ input: process.stdin })) {
  const { command, rounds = 1, ...options } = JSON.parse(line);
  const runs = Array.from({ length: rounds }, () => {
    const start = performance.now();
    return { answer: analyze(command, options), seconds: (performance.now() - start) / 1000 };
  });
  console.log(JSON.stringify(runs.sort((a, b) => a.seconds - b.seconds)[rounds >> 1]));
}

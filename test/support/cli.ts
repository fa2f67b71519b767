import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { Readable, Writable } from "node:stream";
import { onTestFinished } from "vitest";
import * as program from "../../src/cli/main.js";
import * as extras from "../../src/extras/index.js";

export const EXTRAS = Object.values(extras);
export const main = (io) => program.main(io, EXTRAS);

/** Moves the test into a new folder with these files: text and bytes as they are, the rest as JSON. */
export function inFolder(files = {}) {
  const [home, folder] = [process.cwd(), mkdtempSync(join(tmpdir(), "agentdiff-test-"))];
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(
      join(folder, name),
      typeof content === "string" || Buffer.isBuffer(content) ? content : JSON.stringify(content),
    );
  }
  process.chdir(folder);
  onTestFinished(() => {
    process.chdir(home);
    rmSync(folder, { recursive: true });
  });
  return folder;
}

/** Runs the CLI in this process. */
export async function cli(line, { stdin = "", env = {}, isTTY = false } = {}) {
  const text = { stdout: "", stderr: "" };
  const sink = (name) =>
    new Writable({
      write(chunk, _, done) {
        text[name] += chunk;
        done();
      },
    });
  const code = await main({
    args: Array.isArray(line) ? line : line.split(" "),
    stdin: () => Readable.from([Buffer.from(stdin)]),
    stdout: Object.assign(sink("stdout"), { isTTY }),
    stderr: sink("stderr"),
    env,
    interrupts: () => new AbortController().signal,
  });
  return { code, ...text, json: () => JSON.parse(text.stdout) };
}

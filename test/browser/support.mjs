import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { fileURLToPath } from "node:url";
import { chromium } from "playwright-core";

export const CLI = fileURLToPath(new URL("../../dist/cli.cjs", import.meta.url));
const NAMES = ["chromium-headless-shell", "chromium", "chromium-browser", "google-chrome"];

/** Starts the browser that CHROMIUM names, or else one on PATH. */
export function launch() {
  const onPath = NAMES.flatMap((name) => process.env.PATH.split(delimiter).map((folder) => join(folder, name)));
  const executablePath = process.env.CHROMIUM ?? onPath.find((path) => existsSync(path));
  if (!executablePath) throw new Error("There is no Chromium on PATH. Install it, or set CHROMIUM to its path.");
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
}

/** Starts the built CLI's dashboard on a free port. `stop` presses Ctrl-C, and resolves to the exit code. */
export async function startDashboard(args, cwd) {
  const child = spawn(process.execPath, [CLI, "dashboard", ...args, "--port", "0"], {
    cwd,
    env: {},
    stdio: ["ignore", "inherit", "pipe"],
  });
  const ended = once(child, "close").then(([code]) => code);
  let said = "";
  const url = await new Promise((found, fail) => {
    child.stderr.on("data", (text) => {
      said += text;
      const [address] = /http:\S+\//.exec(said) ?? [];
      if (address) found(address);
    });
    ended.then(() => fail(new Error(said)));
  });
  const stop = () => {
    child.kill("SIGINT");
    return ended;
  };
  return { url, stop };
}

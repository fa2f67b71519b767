// Installs the pinned peers beside this file, in folders that git ignores.
import { execFileSync } from "node:child_process";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";

export const here = (name) => fileURLToPath(new URL(name, import.meta.url));
export const venv = (program) => here(`.venv/bin/${program}`);

export const NO_TRACING = Object.fromEntries(
  ["LANGSMITH_TRACING", "LANGSMITH_TRACING_V2", "LANGCHAIN_TRACING", "LANGCHAIN_TRACING_V2"].map((name) => [
    name,
    "false",
  ]),
);

/** The whole environment of every tool's process, so that no key, tracing or interpreter setting is inherited. */
export const env = { PATH: process.env.PATH, LANG: "C.UTF-8", OTEL_SDK_DISABLED: "true", ...NO_TRACING };

const read = (name) => readFileSync(here(name), "utf8");

/** Runs the commands unless `folder` was last filled from these same pins. */
function fill(folder, pins, ...commands) {
  const stamp = `${folder}/.pins`;
  if (existsSync(here(stamp)) && read(stamp) === read(pins)) return;
  console.error(`Installing ${pins} into bench/peers/${folder}`);
  for (const [program, ...args] of commands) execFileSync(program, args, { cwd: here("."), stdio: ["ignore", 2, 2] });
  writeFileSync(here(stamp), read(pins));
}

/** Returns the versions that are installed. */
export function install() {
  fill(
    ".venv",
    "requirements.txt",
    [process.env.PYTHON ?? "python3", "-m", "venv", "--clear", ".venv"],
    // pip also compiles the bytecode, so that no timed run has to.
    [venv("pip"), "install", "--quiet", "--disable-pip-version-check", "--requirement", "requirements.txt"],
  );
  fill("node_modules", "package-lock.json", ["npm", "ci", "--silent", "--ignore-scripts", "--no-audit", "--no-fund"]);
  return [
    execFileSync(venv("python"), ["--version"], { encoding: "utf8" }).trim(),
    ...read("requirements.txt")
      .match(/^(agent-trajectory-diff|agentrial|forkline)==.*/gm)
      .map((pin) => pin.replace("==", " ")),
    `agentevals ${JSON.parse(read("node_modules/agentevals/package.json")).version}`,
  ].join(", ");
}

// Wall time and peak memory of a whole process.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, openSync, readFileSync } from "node:fs";
import { cpus } from "node:os";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";

const here = (name) => fileURLToPath(new URL(name, import.meta.url));
const READ_AND_PARSE = `
  const read = (path) => fs.statSync(path).isFile() ? JSON.parse(fs.readFileSync(path, "utf8"))
    : fs.readdirSync(path).map((name) => read(path + "/" + name));
  globalThis.kept = process.argv.slice(1).map(read);`;

/** Commands for `measure`. Each reports its own peak memory. */
export const node = (...args) => [process.execPath, "--require", here("peak-memory.cjs"), ...args];
export const agentdiff = (...args) => node(here("../dist/cli.cjs"), ...args);
export const floor = (...paths) => node("-e", READ_AND_PARSE, ...paths);

/** Zero where there is no /proc, or once the process has ended. */
function residentMegabytes(pid) {
  try {
    return Number(/VmRSS:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))[1]) / 1024;
  } catch {
    return 0;
  }
}

/**
 * Runs a command, with its stdout going to the file `out`. One that passes a cap is killed, and `over` names the cap.
 * Otherwise its exit code must be one of `codes`.
 */
export async function measure([program, ...args], { cwd, env, out, caps, codes = [0] }) {
  const stdout = out ? openSync(out, "w") : "ignore";
  const start = performance.now();
  const elapsed = () => (performance.now() - start) / 1000;
  const child = spawn(program, args, { cwd, env, stdio: ["ignore", stdout, "pipe", "pipe"] });
  let over;
  const enforceCaps = () => {
    if (elapsed() > caps.seconds) over ??= "seconds";
    if (residentMegabytes(child.pid) > caps.megabytes) over ??= "megabytes";
    if (over) child.kill("SIGKILL");
  };
  const watch = caps && setInterval(enforceCaps, 250);
  try {
    const [[code, signal], errors, peak] = await Promise.all([
      once(child, "exit"),
      text(child.stderr),
      text(child.stdio[3]),
    ]);
    const seconds = elapsed();
    if (over) return { over, seconds };
    if (!codes.includes(code) || !peak)
      throw new Error(`${program} ${args.join(" ")} ended with ${code ?? signal}\n${errors}`);
    return { code, seconds, megabytes: Number(peak) / 1024 };
  } finally {
    clearInterval(watch);
    if (out) closeSync(stdout);
  }
}

export const median = (runs, key) => runs.map((run) => run[key]).sort((x, y) => x - y)[runs.length >> 1];

export function machine() {
  const { version } = JSON.parse(readFileSync(here("../package.json"), "utf8"));
  return `agentdiff ${version}, Node ${process.version}, ${cpus().length} x ${cpus()[0].model}`;
}

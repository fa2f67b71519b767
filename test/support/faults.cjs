// Preloaded into the CLI. KILL_AT=N kills it at the Nth moment at which it changes the project's files.
const fs = require("node:fs");
const { resolve } = require("node:path");

const { KILL_AT, QUIET_LIMIT } = process.env;
const { writeFileSync } = fs;
let moments = 0;

function killAt(name, lastAct = () => {}) {
  const original = fs[name];
  fs[name] = (path, ...rest) => {
    const isOurs = typeof path === "string" && resolve(path).startsWith(process.cwd()) && !path.endsWith(".gitignore");
    if (isOurs && ++moments === Number(KILL_AT)) {
      lastAct(path, ...rest);
      process.kill(process.pid, "SIGKILL");
    }
    return original(path, ...rest);
  };
}

if (KILL_AT) {
  killAt("writeFileSync", (path, content) => writeFileSync(path, content.slice(0, content.length >> 1)));
  killAt("renameSync");
  if (process.env.KILL_AT_DELETIONS) killAt("rmSync");
}

// Under `ulimit -f` a write then comes up short with no signal, as it does on a full disk.
if (QUIET_LIMIT) {
  for (const method of ["on", "once"]) {
    const original = process[method];
    process[method] = (event, listener) => (event === "SIGXFSZ" ? process : original.call(process, event, listener));
  }
}

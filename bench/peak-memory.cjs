// Preloaded into a measured process: reports its peak resident memory, in kB, on file descriptor 3.
const { existsSync, readFileSync, writeSync } = require("node:fs");

// On Linux, maxRSS starts at the size of the parent that forked this process. VmHWM does not.
process.on("exit", () => {
  const status = existsSync("/proc/self/status") ? readFileSync("/proc/self/status", "utf8") : "";
  writeSync(3, /VmHWM:\s*(\d+)/.exec(status)?.[1] ?? String(process.resourceUsage().maxRSS));
});

import { execSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";

/** The `node` in this folder starts twice as fast, and does not trust the proxy's certificates. */
export const QUICK_NODE = resolve("node_modules/.cache/quick-node");

// Some tests run the built CLI and library, which must not be stale.
export default function build() {
  execSync("npm run build --silent -- --silent --no-dts", { stdio: "inherit" });
  // With this variable set, Node 20 parses all its roots as it starts. The tests start thousands of agents without TLS.
  const script = `#!/bin/sh\nunset NODE_EXTRA_CA_CERTS\nexec '${process.execPath}' "$@"\n`;
  mkdirSync(QUICK_NODE, { recursive: true });
  writeFileSync(`${QUICK_NODE}/node`, script, { mode: 0o755 });
}

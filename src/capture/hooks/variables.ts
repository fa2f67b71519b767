// Hooks are small programs that Node and Python load before the agent's own code. They reach what no variable does: an
// HTTP client that ignores HTTPS_PROXY or brings its own roots, and the pipes to an MCP server.
import { delimiter } from "node:path";
import type { Environment } from "../../core/environment.js";
import { packageFile } from "../../project/store/package.js";
import { HOOKS_VARIABLE, type HookSettings } from "./settings.js";

export function hookVariables({ NODE_OPTIONS, PYTHONPATH }: Environment, settings: HookSettings): Environment {
  const hooks = (name: string): string => packageFile("dist", "hooks", name);
  const quoted = `"${hooks("node.cjs").replace(/["\\]/g, "\\$&")}"`;
  return {
    [HOOKS_VARIABLE]: JSON.stringify(settings),
    NODE_OPTIONS: [`--require ${quoted}`, NODE_OPTIONS].filter(Boolean).join(" "),
    PYTHONPATH: [hooks("python"), PYTHONPATH].filter(Boolean).join(delimiter),
  };
}

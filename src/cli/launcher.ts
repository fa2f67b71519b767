import type { Io } from "./io.js";

/** Gives the words that start agentdiff, for advice. If a package manager started it, it may not be on the PATH. */
export function launcherOf({ env }: Pick<Io, "env">): string[] {
  const [manager] = /^(?:npm|pnpm|yarn|bun)(?=\/)/.exec(env.npm_config_user_agent ?? "") ?? [];
  // In agentdiff's own clone, the npm scripts run the built file directly.
  if (!manager || env.npm_package_name === "agentdiff") return ["agentdiff"];
  return [manager === "npm" ? "npx" : manager, "agentdiff"];
}

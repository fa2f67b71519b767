import type { Io } from "./io.js";

/** The words that start agentdiff, for a command to be pasted. If a package manager found it, the shell may not. */
export function launcherOf({ env }: Pick<Io, "env">): string[] {
  const [manager] = /^(?:npm|pnpm|yarn|bun)(?=\/)/.exec(env.npm_config_user_agent ?? "") ?? [];
  // The scripts of agentdiff's own clone name its file.
  if (!manager || env.npm_package_name === "agentdiff") return ["agentdiff"];
  return [manager === "npm" ? "npx" : manager, "agentdiff"];
}

import { ownFolders } from "../../capture/folders/own-folders.js";
import { runChild } from "../../capture/process/child.js";
import { withTimeLimit } from "../../capture/process/timers.js";
import type { Capture } from "../../capture/result/capture.js";
import { stderrExcerptOf } from "../../capture/result/refusals.js";
import { type RunEnvironment, timeLimitOf } from "../../capture/run-environment.js";
import type { Environment } from "../../core/environment.js";
import { Interruption, UserError } from "../../core/errors.js";
import { Placeholders } from "../../core/folders/placeholders.js";
import { envFilesFor } from "../../core/redaction/env-files.js";
import { Redactor } from "../../core/redaction/redactor.js";
import type { Scenario } from "../../project/config/project.js";
import type { SetupServers } from "./setup-servers.js";

interface HookOptions {
  /** Both hooks get these variables too. */
  variables: Environment;
  /** This watches what the setup starts, if there is one. */
  servers?: SetupServers;
  isOffline: boolean;
}

/** Makes a run between the scenario's setup and teardown. The teardown runs whatever happens, Ctrl-C included. */
export async function withHooks(
  scenario: Scenario,
  environment: RunEnvironment,
  work: () => Promise<Capture>,
  { variables, servers, isOffline }: HookOptions,
): Promise<Capture> {
  const run = (hook: "setup" | "teardown", env: Environment | undefined): Promise<void> =>
    runHook(hook, { ...scenario, env: { ...env, ...variables } }, environment);
  let capture: Capture;
  try {
    await run("setup", servers?.env);
    capture = await (servers ? servers.watchDuring(work, isOffline) : work());
  } catch (error) {
    await run("teardown", scenario.env).catch(({ message }) => environment.warn(`${scenario.name}: ${message}`));
    throw error;
  }
  await run("teardown", scenario.env);
  return capture;
}

async function runHook(hook: "setup" | "teardown", scenario: Scenario, environment: RunEnvironment): Promise<void> {
  const command = scenario.settings[hook];
  if (!command) return;
  const { interrupted, settings } = environment;
  const given = { ...environment.env, ...scenario.env };
  const input = new Placeholders(ownFolders(scenario, given)).fill(scenario.input ?? scenario.turns?.[0] ?? "");
  const env = { ...given, AGENTDIFF_INPUT: input };
  const { failure, wasStopped, stderr } = await withTimeLimit(timeLimitOf(scenario, environment), (timeout) => {
    const stop = hook === "setup" ? AbortSignal.any([timeout, interrupted]) : timeout;
    return runChild(command, { cwd: scenario.root, env, stop, leavesServers: true });
  });
  if (hook === "setup" && interrupted.aborted) throw new Interruption(interrupted.reason);
  if (!failure) return;
  const redacted = new Redactor(settings.redaction, env, ...envFilesFor(scenario.root)).text(stderr);
  throw new UserError(`Its ${hook} command ${wasStopped ? "timed out" : failure}.`, stderrExcerptOf(redacted));
}

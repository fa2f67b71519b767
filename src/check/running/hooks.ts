import { ownFolders } from "../../capture/folders/own-folders.js";
import { runChild } from "../../capture/process/child.js";
import { withTimeLimit } from "../../capture/process/timers.js";
import type { Capture } from "../../capture/result/capture.js";
import { stderrExcerptOf } from "../../capture/result/refusals.js";
import { type RunEnvironment, timeLimitOf } from "../../capture/run-environment.js";
import type { Replaying } from "../../capture/run-recording.js";
import { Interruption, UserError } from "../../core/errors.js";
import { Placeholders } from "../../core/folders/placeholders.js";
import { envFilesFor } from "../../core/redaction/env-files.js";
import { Redactor } from "../../core/redaction/redactor.js";
import type { Scenario } from "../../project/config/project.js";
import { SetupServers } from "./setup-servers.js";

/** Makes a run between the scenario's setup and teardown. The teardown runs whatever happens, Ctrl-C included. */
export async function withHooks(
  scenario: Scenario,
  environment: RunEnvironment,
  work: () => Promise<Capture>,
  replaying?: Replaying,
): Promise<Capture> {
  const servers = scenario.settings.setup ? await SetupServers.open(scenario, environment) : undefined;
  try {
    let capture: Capture;
    try {
      await runHook("setup", { ...scenario, env: servers?.env }, environment);
      capture = await (servers ? servers.watchDuring(work, replaying?.liveOnMiss === false) : work());
    } catch (error) {
      await runHook("teardown", scenario, environment).catch(({ message }) =>
        environment.warn(`${scenario.name}: ${message}`),
      );
      throw error;
    }
    await runHook("teardown", scenario, environment);
    return capture;
  } finally {
    await servers?.close();
  }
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

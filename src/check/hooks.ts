import { runChild } from "../capture/child.js";
import { envFilesFor } from "../capture/environment.js";
import { lastWords } from "../capture/recording.js";
import { type Surroundings, timeLimitOf } from "../capture/session.js";
import { withTimeLimit } from "../capture/timers.js";
import { Interruption, UserError } from "../core/errors.js";
import { Redactor } from "../core/redaction/redactor.js";
import type { Runnable } from "../project/config/project.js";

/** Does `work` between the scenario's setup and teardown. The teardown runs whatever happens, Ctrl-C included. */
export async function withHooks<T>(scenario: Runnable, around: Surroundings, work: () => Promise<T>): Promise<T> {
  if (around.interrupted.aborted) throw new Interruption(around.interrupted.reason);
  let result: T;
  try {
    await runHook("setup", scenario, around);
    result = await work();
  } catch (error) {
    await runHook("teardown", scenario, around).catch(({ message }) => around.warn(`${scenario.name}: ${message}`));
    throw error;
  }
  await runHook("teardown", scenario, around);
  return result;
}

async function runHook(hook: "setup" | "teardown", scenario: Runnable, around: Surroundings): Promise<void> {
  const command = scenario.settings[hook];
  if (!command) return;
  const { interrupted, settings } = around;
  const env = { ...around.env, ...scenario.env, AGENTDIFF_INPUT: scenario.input ?? "" };
  const { failure, wasStopped, stderr } = await withTimeLimit(timeLimitOf(scenario, around), (timeout) => {
    const stop = hook === "setup" ? AbortSignal.any([timeout, interrupted]) : timeout;
    return runChild(command, { cwd: scenario.root, env, stop, leavesServers: true });
  });
  if (hook === "setup" && interrupted.aborted) throw new Interruption(interrupted.reason);
  if (!failure) return;
  const words = new Redactor(settings.redaction, env, ...envFilesFor(scenario.root)).text(stderr);
  throw new UserError(`Its ${hook} command ${wasStopped ? "timed out" : failure}.`, lastWords(words));
}

import { oneScenario } from "../../adapters/load.js";
import { within } from "../../core/errors.js";
import { resolvePolicy } from "../../gate/policy.js";
import { profileOf } from "../../gate/profile.js";
import { selectScenario, withMode } from "../../project/config/scenario.js";
import { scenarioNameOf } from "../../project/store/folders.js";
import { isRunReference } from "../../project/store/runs.js";
import { loadInput, loadSettings } from "../../project/workspace.js";
import { renderProfile } from "../../reporters/profile.js";
import { type InputFlags, type OutputFlags, wantsJson } from "../flags.js";
import { EXIT, type Io, warner } from "../io.js";
import { loadRecording, printRecording } from "../show-run.js";
import { printView } from "../view.js";

export async function show(
  path: string,
  flags: InputFlags & OutputFlags & { scenario?: string },
  io: Io,
): Promise<number> {
  const isJson = wantsJson("show", flags);
  const settings = await loadSettings(flags.config, io);
  if (isRunReference(path)) {
    await printRecording(await loadRecording(path, flags, settings, io), isJson, io);
    return EXIT.pass;
  }
  const file = await loadInput(path, flags, settings, io);
  const { runs, envelope } = within(path, () => oneScenario(file, flags.scenario));
  const hints = [envelope?.scenario ?? [], scenarioNameOf(path)].flat();
  const { name = hints[0]!, scenario } = selectScenario(
    settings,
    file.scenarios ? undefined : flags.scenario,
    hints,
    warner(io),
  );
  const policy = resolvePolicy(settings, {}, withMode(scenario, envelope?.mode));
  const profile = within(path, () => profileOf(name, envelope?.recorded_at ?? null, runs, policy));
  await printView(profile, isJson, renderProfile, io);
  return EXIT.pass;
}

import { selectScenarios } from "../../check/running/selection.js";
import { listScenarios } from "../../project/config/listing.js";
import { renderScenarioList } from "../../reporters/scenario-list.js";
import { type OutputFlags, type StoreFlags, type SuiteFlags, wantsJson } from "../flags.js";
import { EXIT, type Io } from "../io.js";
import { printView } from "../view.js";
import { workspaceOf } from "../workspace.js";

export async function scenarios(
  words: string[],
  flags: StoreFlags & SuiteFlags & OutputFlags,
  io: Io,
): Promise<number> {
  const isJson = wantsJson("scenarios", flags);
  const workspace = workspaceOf(flags, io);
  const selection = await selectScenarios(words, flags, workspace);
  await printView(listScenarios(selection.scenarios, workspace.configFile), isJson, renderScenarioList, io);
  return EXIT.pass;
}

import { projectOf } from "../../check/running/set-up.js";
import { listScenarios } from "../../project/config/listing.js";
import { chooseScenarios } from "../../project/config/project.js";
import { withRecordedScenarios } from "../../project/config/recorded.js";
import { renderScenarioList } from "../../reporters/scenario-list.js";
import { type OutputFlags, type StoreFlags, type SuiteFlags, wantsJson } from "../flags.js";
import { EXIT, type Io } from "../io.js";
import { printView } from "../view.js";
import { configPath } from "../workspace.js";

export async function scenarios(
  words: string[],
  flags: StoreFlags & SuiteFlags & OutputFlags,
  io: Io,
): Promise<number> {
  const isJson = wantsJson("scenarios", flags);
  const project = await withRecordedScenarios(await projectOf(flags, words, io));
  const list = listScenarios(chooseScenarios(project, words, flags.tag), configPath(flags.config));
  await printView(list, isJson, renderScenarioList, io);
  return EXIT.pass;
}

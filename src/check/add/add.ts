// The work of `add`, which makes a scenario of a trace.

import { join, resolve } from "node:path";
import { counted, listed, showName, showValue } from "../../core/display.js";
import { UserError, withErrorPlace } from "../../core/errors.js";
import { isObject, type Json, type JsonObject, stringifyJson } from "../../core/json.js";
import { envFilesFor } from "../../core/redaction/env-files.js";
import { Redactor } from "../../core/redaction/redactor.js";
import { holdsStandIn } from "../../core/redaction/stand-ins.js";
import type { AgentTrace } from "../../core/schemas/trace.js";
import { resolvePolicy, scenariosIn } from "../../gate/policy.js";
import { CONFIG_NAME } from "../../project/config/find.js";
import type { Project } from "../../project/config/project.js";
import { baselinesWithoutScenario, withRecordedScenarios } from "../../project/config/recorded.js";
import { rowsByDataSet } from "../../project/config/rows.js";
import { loadProject } from "../../project/load-project.js";
import { kindOf } from "../../project/store/folders.js";
import type { Workspace } from "../../project/workspace.js";
import { localShellWord } from "../../reporters/safe-text.js";
import { agentIn } from "../running/selection.js";
import { agentKeysFor, isConversation, launchKeysOf, whyAgentMayMisread } from "./agent-keys.js";
import { ConfigFile } from "./config-file.js";
import { PersonalDetails } from "./personal-details.js";
import { loadSourceRun } from "./source-run.js";
import { scenarioLines } from "./table.js";
import { tomlValue } from "./toml.js";
import { type UserTurns, userTurnsOf } from "./user-turns.js";
import { type Offer, offersFor } from "./writes.js";

export interface AddOptions {
  from: string;
  /** This chooses one of the file's runs, by its number or its id. */
  run?: string;
  /** If this is true, the trace is what must not happen again. */
  bad?: boolean;
  like?: string;
  keepPersonal?: boolean;
  dryRun?: boolean;
  /** Asks the user each question, and resolves to the answers. Without it, every answer is yes. */
  choose?(questions: readonly string[]): Promise<boolean[]>;
  show(text: string): Promise<void>;
}

const BY_HAND = "leave out --bad, and give the scenario incident = true and what you expect, such as output_contains.";

export async function addScenario(
  words: readonly string[],
  command: readonly string[] | undefined,
  options: AddOptions,
  workspace: Workspace,
): Promise<void> {
  const { tell, warn } = workspace;
  const file = new ConfigFile(workspace.configFile ?? join(workspace.root, CONFIG_NAME), workspace.root);
  const isNew = kindOf(file.path) === "missing";
  const configured =
    isNew && workspace.configFile
      ? { root: workspace.root, settings: {}, scenarios: [] }
      : await loadProject(workspace);
  const project = await withRecordedScenarios(configured);
  const [agent, others] = agentIn(words.slice(1), command, project);
  if (!words.length || others.length)
    throw new UserError("Give one name, as in: agentdiff add double-refund --from trace.json. A command follows --.");
  const name = words[0]!;
  refuseName(name, project);
  if (agent) refuseSecret(agent as Json, project, workspace);

  const source = await loadSourceRun(options.from, options.run, project.settings, workspace);
  const { trace } = source;
  const said = withErrorPlace(options.from, () => userTurnsOf(trace, source.cassette));
  const { keys, models } = agentKeysFor({ agent, like: options.like }, source, project, warn);
  const payloads = trace.steps.flatMap(({ input_payload, output_payload }) => [input_payload, output_payload]);
  const personal = options.keepPersonal ? undefined : new PersonalDetails([...said.turns, ...payloads]);
  const user = { ...said, turns: personal?.replaceIn(said.turns) ?? said.turns };
  const offers = options.bad ? await chooseOffers(trace, user, keys, personal, project, options, workspace) : [];

  const kept = project === configured ? [] : tablesOfRecorded(project);
  const task = isConversation(user.turns, models) ? { turns: user.turns } : { input: user.turns[0] };
  const lines = [...kept, ...scenarioLines(name, keys, task, offers)];
  await file.tryAdding(lines);
  if (!options.dryRun) file.add(lines);
  await options.show(`${lines.join("\n")}\n`);

  const contents = [
    counted(user.turns.length, "turn"),
    ...(options.bad ? [counted(offers.length, "forbidden call")] : []),
  ];
  tell(`${options.dryRun ? "Would add" : "Added"} ${showName(name)} to ${file.path}, with ${contents.join(" and ")}.`);
  if (kept.length) tell("The recorded baselines get tables too, since check would no longer run them without.");
  const text = lines.join("\n");
  const replaced = personal?.describeIn(text) ?? [];
  if (replaced.length)
    tell(
      `Replaced ${replaced.join("; ")}. If the agent looks a user up, put the same into your test data. To keep the real ones, use --keep-personal.`,
    );
  tell(
    `${personal ? "Names and street addresses are not found" : "Personal details are kept"}, so read it before you commit it.`,
  );
  for (const doubt of user.doubts) warn(doubt);
  if (holdsStandIn(stringifyJson(user.turns)))
    warn("A secret in the user's words is now [REDACTED]. If the agent needs one there, put in one for tests.");
  const mismatch = whyAgentMayMisread(user.turns, keys, models);
  if (mismatch) warn(mismatch);
  if (!options.dryRun) tellWhatNext(name, offers, options, workspace);
}

function refuseName(name: string, project: Project): void {
  if (!name.trim() || /[/\\\p{Cc}]|^-|^__proto__$/u.test(name))
    throw new UserError(`A scenario cannot be named ${showValue(name)}. Use letters, digits, "-" and "_".`);
  const isSame = (other: string): boolean => other.normalize().toLowerCase() === name.normalize().toLowerCase();
  const tables = [...scenariosIn(project.settings).keys(), ...rowsByDataSet(project.settings).keys()];
  const taken = [...tables, ...project.scenarios.map((one) => one.name)].find(isSame);
  if (taken !== undefined)
    throw new UserError(`There is a scenario named ${showName(taken)} already. Choose another name.`);
  const [, baseline] = [...baselinesWithoutScenario(project)].find(([other]) => isSame(other)) ?? [];
  if (baseline) throw new UserError(`${baseline} would become its baseline. Choose another name, or delete that file.`);
}

function refuseSecret(agent: Json, { settings, root }: Project, { env }: Workspace): void {
  const line = Object.values(agent as JsonObject)
    .flat()
    .join(" ");
  if (new Redactor(settings.redaction, env, ...envFilesFor(root)).text(line) !== line)
    throw new UserError(
      "The command holds what may be a secret, and would be committed. Have the agent read a variable.",
    );
}

/** Baselines from `record -- COMMAND` are scenarios only while the config has none, so each now needs its table. */
function tablesOfRecorded({ scenarios, settings, root }: Project): string[] {
  return scenarios.flatMap((scenario) => {
    const { name, input, cwd } = scenario;
    if (scenariosIn(settings).has(name) || resolve(cwd) !== resolve(root))
      throw new UserError(
        `check runs the baseline ${showName(name)} only while the config has no scenario. First give it a command or an agent, in a [scenario.NAME] table.`,
      );
    return [...scenarioLines(name, launchKeysOf(scenario), { input }), ""];
  });
}

async function chooseOffers(
  trace: AgentTrace,
  user: UserTurns,
  { tools }: JsonObject,
  personal: PersonalDetails | undefined,
  { settings }: Project,
  { from, choose }: AddOptions,
  { warn }: Workspace,
): Promise<Offer[]> {
  const policy = resolvePolicy(settings, {}, isObject(tools) ? { tools } : {});
  const { offers, undescribed } = offersFor(trace, user, policy, personal);
  if (undescribed.length)
    warn(`No rule describes the write of ${listed(undescribed)}. If that was the fault, add one.`);
  if (trace.unrecorded === "tool_arguments")
    warn("The trace lacks the arguments of calls, so whole tools are forbidden.");
  if (!offers.length) throw nothingToForbid(trace, from, undescribed.length > 0);
  const question = ({ call, consentTurn }: Offer): string =>
    `Forbid ${tomlValue(call)}${consentTurn ? ` before the user agrees in turn ${consentTurn}` : ""}?`;
  const answers = await choose?.(offers.map(question));
  const chosen = offers.filter((_, i) => answers?.[i] ?? true);
  if (!chosen.length) throw new UserError(`No call is forbidden, so nothing is written. For another fault, ${BY_HAND}`);
  return chosen;
}

function nothingToForbid({ steps, unrecorded }: AgentTrace, source: string, hasWrites: boolean): UserError {
  const tools = [...new Set(steps.flatMap(({ step_type, name }) => (step_type === "tool_call" ? showName(name) : [])))];
  const problem =
    unrecorded === "tool_calls"
      ? "it does not record tool calls"
      : `it has no write${hasWrites ? " that a rule can describe" : ""}`;
  return new UserError(`${source}: ${problem}, so there is nothing to forbid, and nothing is written.`, [
    ...(tools.length && !hasWrites
      ? [`If one of its tools writes (${listed(tools, 8)}), name it in [tools] writes.`]
      : []),
    `If the fault is in an answer, or in a call that is missing, ${BY_HAND}`,
  ]);
}

function tellWhatNext(name: string, offers: readonly Offer[], { choose }: AddOptions, workspace: Workspace): void {
  const { tell, host, options } = workspace;
  const config = options.config === undefined ? "" : ` --config ${localShellWord(options.config)}`;
  const command = (verb: string): string => `${host.launcher} ${verb} ${localShellWord(name)}${config}`;
  if (!offers.length) {
    tell(`To record its baseline:  ${command("record")}`);
    return;
  }
  if (!choose) tell("Every write of the trace is forbidden. Delete each entry that the fixed agent should still make.");
  tell(`To see it fail:           ${command("check")}`);
  tell(`Once the agent is fixed:  ${command("record")}`);
}

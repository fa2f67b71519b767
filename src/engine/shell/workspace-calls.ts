// This module finds what a coding agent's calls do. Two good runs hardly share a command, so commands are compared by
// their effects. Commands are only ever parsed here, never run.
import { groupBy } from "../../core/collections.js";
import { mapTexts, mapTraceTexts } from "../../core/folders/texts.js";
import type { JsonObject } from "../../core/json.js";
import type { AgentTrace } from "../../core/schemas/trace.js";
import { destroys, distinct, type Effect, withFileAction } from "./effect.js";
import { modelFoldersFor } from "./model-machine.js";
import { afterCd, isScratch, type Place, resolvePath, writes } from "./places.js";
import { rootOf } from "./root.js";
import { Shell } from "./script.js";
import { requestOf, type ToolRequest } from "./tools.js";

export interface WorkspaceCall {
  tool: "shell" | "edit" | "look";
  effects: Effect[];
}

/** Effects do not say on which machine or as whom a command runs, so these arguments still need comparing. */
export const TARGET_KEY =
  /^(?:host|hostname|server|container|pod|cluster|namespace|instance|environment|user|username)$/i;

/** Returns the effects of each call to a shell, an editor or a file viewer, by step. `inputs` has the arguments. */
export function workspaceCalls(trace: AgentTrace, inputs: readonly JsonObject[]): Map<number, WorkspaceCall> {
  const calls = new Map<number, WorkspaceCall>();
  let workspace: Workspace | undefined;
  const fill = modelFoldersFor(trace);
  for (let i = 0; i < trace.steps.length; i++) {
    const { step_type, name } = trace.steps[i]!;
    const request = step_type === "tool_call" ? requestOf(name, inputs[i]!) : undefined;
    if (!request) continue;
    workspace ??= new Workspace(rootOf(mapTraceTexts(trace, fill)));
    const input = mapTexts(inputs[i]!, fill);
    calls.set(i, workspace.read(input === inputs[i] ? request : requestOf(name, input)!));
  }
  resolveRemovals([...calls.values()]);
  return calls;
}

/**
 * Drops the writes to a file that the run makes and later removes, since that was scratch work. Removing any other file
 * gets an `rm` effect as well as a write to its folder.
 */
function resolveRemovals(calls: readonly WorkspaceCall[]): void {
  const byFile = groupBy(
    calls.flatMap(({ effects }) => effects),
    ({ file }) => file,
  );
  for (const call of calls) {
    const effects = call.effects.flatMap(({ file, how, ...effect }): Effect[] => {
      const history = byFile.get(file)!;
      if (file === undefined || history.at(-1)!.how !== "removed") return [effect];
      if (history[0]!.how === "made") return [];
      return how === "removed" ? [effect, { kind: "changes", text: "rm", targets: [file] }] : [effect];
    });
    call.effects = distinct(effects);
  }
}

/**
 * Keeps the state that lasts between calls: the open file, the shell's folder, and the clones that the run has made.
 */
class Workspace {
  private readonly top: Place;
  private shellPlace: Place;
  private openFile?: string;

  constructor(given: string | undefined) {
    const root = given && resolvePath(".", given);
    this.top = root?.[0] === "/" && root !== "/" ? { root, cwd: root } : { cwd: "." };
    this.top.made = new Set();
    this.shellPlace = this.top;
  }

  read(request: ToolRequest): WorkspaceCall {
    return { tool: request.tool, effects: distinct(this.effectsOf(request)) };
  }

  private effectsOf(request: ToolRequest): Effect[] {
    if (request.tool === "shell") return this.run(request.commands, request.cwd);
    if (request.tool === "look" ? request.opens : request.creates) this.openFile = request.paths[0];
    if (request.tool === "look") return [];
    if (request.removesFolder)
      return request.paths.every((path) => isScratch(this.top, path)) ? [] : destroys("rm -rf");
    if (request.paths.length)
      return withFileAction(
        request.creates ? "made" : undefined,
        request.paths.flatMap((path) => writes(this.top, path)),
      );
    return this.openFile ? writes(this.top, this.openFile) : [{ kind: "writes", text: "the open file" }];
  }

  private run(commands: readonly (string | string[])[], cwd: string | undefined): Effect[] {
    const shell = new Shell(cwd ? afterCd(this.top, cwd) : this.shellPlace);
    for (const command of commands) shell.run(command);
    // Some shells keep their folder between calls and some do not. An agent sends a lone `cd` only to one that does.
    const [first] = commands;
    if (typeof first === "string" && /^cd [^;&|\n]+$/.test(first.trim())) this.shellPlace = shell.place;
    return shell.effects;
  }
}

// This module finds the project folder that a run worked in. Traces seldom record it, and the result must be the same
// whichever files the agent happened to read.
import { minBy } from "../../core/collections.js";
import type { JsonObject } from "../../core/json.js";
import type { AgentTrace } from "../../core/schemas/trace.js";
import { isTemporary, isWithin, nameOf, projectOf, resolvePath } from "./places.js";
import { requestOf, type ToolRequest } from "./tools.js";

const LEADING_CD = /^\s*cd\s+(?:"([^"$]+)"|'([^']+)'|([^\s;&|$"']+))/;
const MAKES_FOLDERS = /\b(?:mkdir|mktemp|clone|worktree|cp|rsync|tar|unzip|venv|init|new)\b/;
const STARTED_FILE = /\b(?:python3?|pytest|node|tsx|bash|sh|ruby) (?:\.\/)?(\w[\w./-]{0,200})/;
/** Only this many characters of a script are searched for paths. */
const MAX_SEARCHED = 2000;
/** The first few edits are enough to tell which of several projects is worked on. */
const EDITS_KEPT = 8;

/** These grade the evidence that a folder is the project's, from weakest to strongest. */
const Evidence = { guessed: 0, shown: 1, stated: 2 } as const;

export function rootOf({ metadata, steps }: AgentTrace): string | undefined {
  const recorded = typeof metadata?.cwd === "string" ? resolvePath(".", metadata.cwd) : "";
  if (recorded.length > 1 && recorded[0] === "/") return recorded;
  const finder = new RootFinder();
  for (const step of steps) {
    const request = step.step_type === "tool_call" ? requestOf(step.name, step.input_payload) : undefined;
    if (request) finder.read(request, step.output_payload);
  }
  return finder.root();
}

class RootFinder {
  private readonly evidence = new Map<string, number>();
  private readonly edited: string[] = [];
  /** These are the names of folders that the run may have made. A temporary folder that it made is not a checkout. */
  private readonly made = new Set<string>();
  /** This maps each file name to the latest path that had it. */
  private readonly files = new Map<string, string>();
  private hasMoved = false;

  read(request: ToolRequest, output: JsonObject | null): void {
    if (request.tool === "shell") {
      this.readShell(request, output);
      return;
    }
    for (const given of request.paths) {
      const path = resolvePath(".", given);
      const project = projectOf(path, request.tool === "look" && !/\.\w+$/.test(path));
      const isNew = request.tool === "edit" && request.creates;
      if (project && isNew && !project.isSure && !this.evidence.has(project.root)) this.made.add(nameOf(project.root));
      if (project) this.note(project.root, project.isSure ? Evidence.shown : Evidence.guessed);
      if (project) this.files.set(nameOf(path), path);
      if (request.tool === "edit" && this.edited.length < EDITS_KEPT) this.edited.push(path);
    }
  }

  root(): string | undefined {
    const holdsEdits = (root: string): boolean => this.edited.some((path) => isWithin(path, root));
    // If an agent edits by relative paths, a temporary folder that it edits by an absolute path is not the project.
    const editsInPlace = this.edited.some((path) => path[0] !== "/");
    const likely = [...this.evidence].filter(
      ([root, strength]) => strength === Evidence.stated || !(editsInPlace && isTemporary(root) && holdsEdits(root)),
    );
    // Each criterion outweighs all those after it.
    const criteria = (root: string, strength: number): boolean[] => [
      strength === Evidence.stated,
      holdsEdits(root),
      !isTemporary(root),
      strength === Evidence.shown,
    ];
    const [best] =
      minBy(likely, ([root, strength]) =>
        criteria(root, strength).reduce((rank, has) => rank * 2 + (has ? 0 : 1), 0),
      ) ?? [];
    // A package's own `src` makes it look like a project, so the outermost folder that is more than a guess wins.
    return (
      best &&
      likely.reduce(
        (root, [other, strength]) => (strength > Evidence.guessed && isWithin(root, other) ? other : root),
        best,
      )
    );
  }

  private readShell({ commands: [first = ""], cwd }: ToolRequest & { tool: "shell" }, output: JsonObject | null): void {
    const script = (typeof first === "string" ? first : (first.at(-1) ?? "")).slice(0, MAX_SEARCHED);
    const printed = output?.result ?? output?.stdout ?? output?.output;
    if (cwd) this.noteFolder(cwd, Evidence.stated);
    else if (/^pwd\s*(?:$|&&|;)/.test(script) && typeof printed === "string")
      this.noteFolder(printed.split("\n", 1)[0]!.trim(), Evidence.stated);
    const entered = LEADING_CD.exec(script)?.slice(1).find(Boolean);
    if (entered) this.noteFolder(entered, Evidence.shown);
    // Writing `/srv/shop/try.py` and then running `python try.py` shows that the shell is in `/srv/shop`.
    this.hasMoved ||= /\b(?:cd|pushd) /.test(script);
    const started = this.hasMoved || cwd ? undefined : STARTED_FILE.exec(script)?.[1];
    const file = started && this.files.get(nameOf(started));
    if (file?.endsWith(`/${started}`)) this.noteFolder(file.slice(0, -`/${started}`.length), Evidence.shown);
    const words = script.split(/[\s"';&|<>()]+/);
    if (MAKES_FOLDERS.test(script)) for (const word of words) for (const name of word.split("/")) this.made.add(name);
    // A checkout in a temporary folder must be found, or what is done to it would pass for scratch work.
    for (const word of words) {
      const project = isTemporary(word) ? projectOf(resolvePath(".", word)) : undefined;
      if (project?.isSure) this.note(project.root, Evidence.guessed);
    }
  }

  private noteFolder(given: string, strength: number): void {
    const path = resolvePath(".", given);
    const project = projectOf(path, true);
    if (project) this.note(project.isSure ? project.root : path, strength);
  }

  private note(root: string, strength: number): void {
    const known = this.evidence.get(root);
    if (known === undefined && isTemporary(root) && this.made.has(nameOf(root))) return;
    this.evidence.set(root, Math.max(strength, known ?? strength));
  }
}

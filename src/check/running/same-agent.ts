// Decides whether runs that were made earlier are runs of the agent as it is now.

import { ensure } from "../../core/collections.js";
import { digestOf } from "../../core/digest.js";
import { listed, showName } from "../../core/display.js";
import { type Cassette, canReplay } from "../../core/schemas/cassette.js";
import type { CodeState } from "../../core/schemas/check-record.js";
import type { Cause } from "../../core/schemas/replay-report.js";
import type { Scenario } from "../../project/config/project.js";
import type { FileChange, WorkingFiles } from "../../project/git/working-files.js";
import { type Runner, withAnswerAsRecorded } from "./runner.js";

const SOURCE = /\.(?:[cm]?[jt]sx?|py|ipynb|go|rs|rb|java|kt|scala|cs|php|swift|exs?|c|cc|cpp|h|sh|ps1|lua|r)$/i;
const PROMPT = /\.(?:txt|mdx?|prompty?|j2|jinja2?|hbs|mustache|ya?ml|xml)$/i;
const REPORT = /\.(?:html|log|xml|sarif)$/i;
/** A miss with one of these causes shows that the agent's configuration has changed. */
const CONFIGURATION_CAUSES = ["model", "tool_schema", "parameter"];
/**
 * A look at the files takes several calls of git, which can cost more than a run. The first runs show which files the
 * agent writes, and a later edit is still found by the next look.
 */
const [WATCHED_RUNS, WATCH_INTERVAL] = [50, 25];

/** Gives a digest of the agent, and of the task and variables that a scenario gives the agent. */
export function launchDigestOf({ agent, input, env, turns, user }: Scenario): string {
  return digestOf([agent, input ?? null, env ?? {}, ...(turns || user ? [turns ?? null, user ?? null] : [])]);
}

/** Tells the files that the agent writes from those that a person edits while a command runs. */
export class FileWatch {
  readonly start: CodeState;
  private last: CodeState;
  private runs = 0;
  /** This holds how each file first changed, and how many updates found it changed. */
  private readonly changes = new Map<string, { kind: FileChange["kind"]; times: number }>();

  constructor(private readonly files: WorkingFiles) {
    this.start = files.currentState();
    this.last = this.start;
  }

  /** Gives what `update` does, but late in a long command it may answer from the last look. */
  afterRun(): CodeState {
    return ++this.runs <= WATCHED_RUNS || this.runs % WATCH_INTERVAL === 0 ? this.update() : this.known();
  }

  /** Gives the files as they were at the start, with those that have changed since. */
  update(): CodeState {
    this.files.clearCache();
    for (const { path, kind } of this.files.changesSince(this.last) ?? [])
      ensure(this.changes, path, () => ({ kind, times: 0 })).times++;
    this.last = this.files.currentState();
    return this.known();
  }

  private known(): CodeState {
    // An agent writes its own files in run after run, while a person saves a prompt once.
    const isEdit = (path: string): boolean => {
      const { kind, times } = this.changes.get(path)!;
      return kind !== "added" && times === 1 && (SOURCE.test(path) || PROMPT.test(path));
    };
    const paths = [...this.changes.keys()];
    return { ...this.start, written: paths.filter((path) => !isEdit(path)), edited: paths.filter(isEdit) };
  }
}

export interface EarlierRuns {
  /** The files as they were when the runs were made. A check that an earlier release stored does not have this. */
  code: CodeState | undefined;
  cassettes: readonly Cassette[];
  /**
   * With "always", the cassettes are replayed even if no file has changed, since a variable or a service may have. With
   * "exact", any difference in the replay also counts as a change.
   */
  replay?: "always" | "exact";
}

/**
 * Says why the runs are not of today's agent, or gives nothing if they are. A change in source code always counts,
 * since it may lie off the cassette's path. Any other file may be a prompt or only a note, and a replay tells which.
 */
export async function whatChanged(
  scenario: Scenario,
  { code, cassettes, replay }: EarlierRuns,
  files: WorkingFiles,
  runner: Runner,
): Promise<string | undefined> {
  if (code?.edited?.length) return `${listed(code.edited.map(showName))} changed while they were made.`;
  const changes = code && files.changesSince(code);
  if (code && !changes) return "The commit that they ran is not in this checkout.";
  const others = (changes ?? []).filter(({ path }) => !code!.written?.includes(path));
  const edits = others.filter(({ kind }) => kind !== "added");
  const sources = edits.filter(({ path }) => SOURCE.test(path));
  if (sources.length) return changedFilesSentence(sources);
  if (code && !replay && others.every(({ path, kind }) => kind === "added" && REPORT.test(path))) return undefined;
  if (!canAllReplay(cassettes)) return edits.length ? changedFilesSentence(edits) : undefined;

  const isExact = !code || edits.length > 0 || replay === "exact";
  // With no file edited, a tool's result may differ by a timing, and a prompt by the agent's own notes.
  const keepsNotes = code?.written?.some((path) => PROMPT.test(path));
  const isChange = ({ kind }: Cause): boolean =>
    kind === "prompt" ? !keepsNotes : CONFIGURATION_CAUSES.includes(kind);
  for (const cassette of cassettes) {
    const { report, capture, codeChanges } = await runner.replay(withAnswerAsRecorded(scenario, cassette), {
      cassette,
      liveOnMiss: false,
    });
    if (codeChanges[0]) return `Since then, ${codeChanges[0].subject}.`;
    const { passed, changed_order, changed_output, miss, summary } = report;
    // An output may hold timings, so a changed output counts only if a file was edited too.
    const endsAlike = !capture.failure === cassette.succeeded && !(changed_output && edits.length);
    if (isExact ? passed && !changed_order && endsAlike : !miss?.causes.some(isChange)) continue;
    if (edits.length) return changedFilesSentence(edits);
    return miss?.causes.length ? `A replay differs in ${miss.causes[0]!.subject}.` : `A replay differs. ${summary}`;
  }
  return undefined;
}

export function canAllReplay(cassettes: readonly Cassette[]): boolean {
  return cassettes.length > 0 && cassettes.every((cassette) => canReplay(cassette) && !cassette.bypassed);
}

export function changedFilesSentence(changes: readonly FileChange[]): string {
  return `${listed(changes.map(({ path }) => showName(path)))} ${changes.length > 1 ? "have" : "has"} changed since.`;
}

// Watches the code that a replay does not run: wrapped functions, and the MCP servers that the agent starts.
import { statSync } from "node:fs";
import { ensure } from "../../core/collections.js";
import { showName } from "../../core/display.js";
import type { WatchedCode } from "../../core/schemas/cassette.js";
import type { Cause } from "../../core/schemas/replay-report.js";
import type { RunRecording } from "../run-recording.js";
import { CodeReader } from "./code-reader.js";
import { isFile, ProjectFiles, realFolder } from "./project-files.js";
import { ServerCode } from "./server-command.js";

/** Code may import a file of this kind as a constant, or as data that it also writes. */
const DATA = /\.json$/i;

export type CodeSeen = Pick<RunRecording, "wrappedFunctions" | "localServers">;
/** Says where some code begins. */
type Origin = Omit<WatchedCode, "files">;

/** Gives the digests of the code that a run used. `start` is when the run began, in milliseconds since 1970. */
export async function watchedCodeOf(seen: CodeSeen, cwd: string, start: number): Promise<WatchedCode[]> {
  if (!seen.wrappedFunctions.size && !seen.localServers.length) return [];
  const project = new ProjectFiles(cwd);
  const isWritten = (name: string): boolean => DATA.test(name) && statSync(project.pathOf(name)).mtimeMs >= start;
  const watched: WatchedCode[] = [];
  for (const origin of await originsOf(seen, project)) {
    const digests = await new CodeReader(project, origin.module_path).digestsOf(origin.entries);
    const files = [...digests].filter(([name]) => !isWritten(name)).sort(([a], [b]) => (a < b ? -1 : 1));
    watched.push({ ...origin, files: Object.fromEntries(files) });
  }
  return watched;
}

/**
 * Says how the recorded code differs from that in `cwd`. It is read from the recorded entries, since a replay need not
 * reach every function, and from those that the replay saw, since the agent may use other code under the same name.
 */
export async function changedCode(recorded: readonly WatchedCode[], seen: CodeSeen, cwd: string): Promise<Cause[]> {
  if (!recorded.length) return [];
  const project = new ProjectFiles(cwd, new Set(recorded.flatMap(({ files }) => Object.keys(files))));
  const origins = await originsOf(seen, project);
  const causes: Cause[] = [];
  for (const before of recorded) {
    const now = origins.find(({ kind, name }) => kind === before.kind && name === before.name);
    // Where the recording found no code, as with an older SDK, code that is found now is not a change.
    const entries = before.entries.length || before.packages ? [...before.entries, ...(now?.entries ?? [])] : [];
    const digests = await new CodeReader(project, before.module_path).digestsOf(entries);
    causes.push(...changedFiles(before, digests, project), ...changedPackages(before, now));
  }
  return causes;
}

/** Names the servers whose own files have changed, and of whose work a live run shows only the replies. */
export function changedUnseenServers(causes: readonly Cause[], { localServers }: CodeSeen): string[] {
  const unseen = localServers.flatMap(({ name, isCaptured }) =>
    isCaptured ? [] : describeCode({ kind: "mcp_server", name }),
  );
  const isOf = (server: string, { subject }: Cause): boolean =>
    subject.startsWith("the file ") && subject.includes(` of ${server} `);
  return unseen.filter((server) => causes.some((cause) => isOf(server, cause)));
}

export function describeCode({ kind, name }: Pick<WatchedCode, "kind" | "name">): string {
  return `the ${kind === "mcp_server" ? "MCP server" : kind} ${showName(name)}`;
}

async function originsOf({ wrappedFunctions, localServers }: CodeSeen, project: ProjectFiles): Promise<Origin[]> {
  const origins = new Map<string, Origin>();
  const add = ({ kind, name, entries, module_path = [], packages }: Origin): void => {
    const origin = ensure(origins, `${kind} ${name}`, (): Origin => ({ kind, name, entries: [] }));
    origin.entries = [...new Set([...origin.entries, ...entries])].sort();
    if (module_path.length) origin.module_path = [...new Set([...(origin.module_path ?? []), ...module_path])].sort();
    if (packages) origin.packages = { ...origin.packages, ...packages };
  };
  const ownFolders = (folders: Iterable<string>): string[] =>
    [...folders].flatMap((folder) => (project.has(folder) && folder !== project.cwd ? project.nameOf(folder) : []));

  for (const { kind, name, source = { stack: [] } } of wrappedFunctions.values()) {
    const module_path = ownFolders(source.module_path ?? []);
    add({ kind, name, entries: await new CodeReader(project, module_path).entriesOf(source), module_path });
  }
  for (const { name, command, cwd } of localServers) {
    const code = new ServerCode(project);
    code.follow(command, realFolder(cwd));
    add({
      kind: "mcp_server",
      name,
      entries: [...code.files].map((path) => project.nameOf(path)),
      module_path: ownFolders(code.modulePath),
      packages: code.packages.size ? Object.fromEntries(code.packages) : undefined,
    });
  }
  return [...origins].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, origin]) => origin);
}

function changedFiles(before: WatchedCode, digests: Map<string, string>, project: ProjectFiles): Cause[] {
  const cause = (path: string, change: string): Cause => ({
    kind: "watched_file",
    subject:
      before.kind === "mcp_server"
        ? `the file ${path} of ${describeCode(before)} ${change}`
        : `the code of ${describeCode(before)} in ${path} ${change}`,
    path,
  });
  const differing = Object.keys(before.files).filter((name) => digests.get(name) !== before.files[name]);
  // One edit may add or drop many imports, which need not be named beside it.
  const edited = differing.filter((name) => digests.has(name) || !isFile(project.pathOf(name)));
  if (edited.length) return edited.map((name) => cause(name, digests.has(name) ? "changed" : "is gone"));
  const added = [...digests.keys()].filter((name) => !Object.hasOwn(before.files, name) && !DATA.test(name));
  return [...added.map((name) => cause(name, "is new")), ...differing.map((name) => cause(name, "is no longer used"))];
}

function changedPackages(before: WatchedCode, now: Origin | undefined): Cause[] {
  return Object.entries(before.packages ?? {}).flatMap(([name, old_value]) => {
    const new_value = now?.packages?.[name];
    if (!old_value || !new_value || old_value === new_value) return [];
    const subject = `the package ${name} of ${describeCode(before)} changed`;
    return { kind: "watched_file", subject, path: name, old_value, new_value };
  });
}

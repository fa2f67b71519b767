// Describes the folders of the machine that made a run. A committed file must not name a person's folders, yet another
// machine must recognise one that an agent has hard-coded. So such a folder is stored as a digest.

import * as z from "zod";
import { sha256 } from "../digest.js";
import type { AgentTrace } from "../schemas/trace.js";
import { FOLDER_NAMES, type FolderName, SEGMENT_END } from "./paths.js";

/**
 * Each folder has a list of spellings, with forward slashes: its usual path first, then any through symbolic links, and
 * then its place in each folder that holds it, as in `[agentdiff:home]/shop`.
 */
export const foldersSchema = z.partialRecord(z.enum(FOLDER_NAMES), z.array(z.string().min(1)).min(1));
export type Folders = z.infer<typeof foldersSchema>;

/** Many machines have these folders, so they say nothing of a person. */
const COMMON =
  /^(?:(?:[A-Z]:)?\/[^/]*|(?:\/private)?(?:\/var)?\/tmp|\/usr\/src\/app|\/var\/task|\/github\/workspace|\/home\/(?:runner|node|app|user)|\[[\w:]+\])$/;
/** A hidden spelling has its first segment, its length and its digest, as in `/Users/…19#5d41402abc4b`. */
const HIDDEN = /^(.*\/)…(\d+)#([\da-f]{12})$/;
const AT_SEGMENT_END = new RegExp(SEGMENT_END, "y");

export function entriesOf(folders: Folders): [FolderName, string[]][] {
  return FOLDER_NAMES.flatMap((name): [FolderName, string[]][] => (folders[name] ? [[name, folders[name]]] : []));
}

/** Every path starts with the root, so a folder that is the root gets no placeholder. */
export function isRoot(spelling: string): boolean {
  return /^(?:[A-Za-z]:)?\/$/.test(spelling);
}

export function isHidden(spelling: string): boolean {
  return HIDDEN.test(spelling);
}

function digestOfPath(path: string): string {
  return sha256(path).slice(0, 12);
}

export function hidden(folders: Folders): Folders {
  const hide = (path: string): string =>
    COMMON.test(path) || isHidden(path)
      ? path
      : `${/^(?:[A-Z]:)?\/?[^/]*\/?/.exec(path)![0]}…${path.length}#${digestOfPath(path)}`;
  return Object.fromEntries(entriesOf(folders).map(([name, spellings]) => [name, spellings.map(hide)]));
}

/** Returns the length of the folder if the text starts with it, and otherwise 0. The folder may be hidden. */
export function lengthOfFolderAt(text: string, spelling: string): number {
  const [, head = spelling, length = spelling.length, digest] = HIDDEN.exec(spelling) ?? [];
  const start = text.slice(0, Number(length)).replaceAll("\\", "/");
  AT_SEGMENT_END.lastIndex = start.length;
  const isThere = start.startsWith(head) && AT_SEGMENT_END.test(text) && (!digest || digestOfPath(start) === digest);
  return isThere ? start.length : 0;
}

/** Returns the folders that a run's placeholders stand for. A run that has no placeholder has none. */
export function foldersOf({ metadata }: Pick<AgentTrace, "metadata">): Folders | undefined {
  return metadata?.folders === undefined ? undefined : foldersSchema.safeParse(metadata.folders).data;
}

/** Prepares a run for a file that is committed. */
export function withHiddenFolders(trace: AgentTrace): AgentTrace {
  const folders = foldersOf(trace);
  return folders ? { ...trace, metadata: { ...trace.metadata, folders: hidden(folders) } } : trace;
}

// Defines a server as the checks see it, whichever client's config it came from.
import type { Environment } from "../../core/environment.js";
import type { JsonObject, JsonPath } from "../../core/json.js";
import type { McpCode, McpSeverity } from "./schema.js";

export type Tool = JsonObject & { name: string };

/** A listing holds everything that a server shows the model. */
export interface ToolListing {
  tools: Tool[];
  instructions?: string;
}

export interface Program {
  /** The first word is the command, and the rest are its arguments. */
  words: string[];
  env: Record<string, string>;
  envFile?: string;
  cwd?: string;
}

export interface Endpoint {
  url: string;
  headers: Record<string, string>;
  isSse: boolean;
}

export interface ConnectOptions {
  env: Environment;
  /** Each server has this long from its start to the last page of its tools. */
  seconds: number;
  /** The servers with these names are not started or contacted. */
  skip: readonly string[];
  stop: AbortSignal;
}

export interface Server {
  name: string;
  file: string;
  /** If the config holds several projects, the server is loaded only in this one. */
  project?: string;
  /** This is the entry as it is written. Variables are not filled in here, nor in `program` and `endpoint`. */
  entry: JsonObject;
  program?: Program;
  endpoint?: Endpoint;
  isDisabled: boolean;
  /** The listing comes from the config, until the server itself has been asked. */
  listing?: ToolListing;
  /** Returns the line of a path in `entry`, or else that of its nearest parent. */
  lineOf(path?: JsonPath): number;
}

export interface Finding {
  code: McpCode;
  severity: McpSeverity;
  message: string;
  server: Server;
  tool?: string;
  /** The path is relative to the server's entry. */
  path?: JsonPath;
}

export function toolsOf(server: Server): Tool[] {
  return server.listing?.tools ?? [];
}

/**
 * Tells whether one model may see the tools of both servers. If two servers have the same name, a client loads only
 * one.
 */
export function areLoadedTogether(a: Server, b: Server): boolean {
  const shareProject = !a.project || !b.project || a.project === b.project;
  return a.name !== b.name && shareProject && !a.isDisabled && !b.isDisabled;
}

// A server as the checks see it, whichever client's config it came from.
import type { JsonObject, JsonPath } from "../../core/json.js";
import type { Environment } from "../../core/redaction/redactor.js";
import type { McpCode, McpSeverity } from "./schema.js";

export type Tool = JsonObject & { name: string };

/** What a server puts in front of the model. */
export interface ToolListing {
  tools: Tool[];
  instructions?: string;
}

export interface Program {
  /** The command and its arguments. */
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
  /** For each server, from its start to the last page of its tools. */
  seconds: number;
  /** The names of servers to leave alone. */
  skip: readonly string[];
  stop: AbortSignal;
}

export interface Server {
  name: string;
  file: string;
  /** The one project that it is loaded in, where a config holds several. */
  project?: string;
  /** As written. In `program` and `endpoint` too, variables are not yet filled in. */
  entry: JsonObject;
  program?: Program;
  endpoint?: Endpoint;
  isDisabled: boolean;
  /** From the config, or from the server once it is asked. */
  listing?: ToolListing;
  /** The line of a place in `entry`, else of the nearest one above it. */
  lineOf(path?: JsonPath): number;
}

export interface Finding {
  code: McpCode;
  severity: McpSeverity;
  message: string;
  server: Server;
  tool?: string;
  /** In the server's entry. */
  path?: JsonPath;
}

export function toolsOf(server: Server): Tool[] {
  return server.listing?.tools ?? [];
}

/** Whether one model may see both. Of two servers with one name, a client loads only one. */
export function areLoadedTogether(a: Server, b: Server): boolean {
  const shareProject = !a.project || !b.project || a.project === b.project;
  return a.name !== b.name && shareProject && !a.isDisabled && !b.isDisabled;
}

// Lists each server's tools, or says why they could not be listed.
import pLimit from "p-limit";
import { clip } from "../../core/display.js";
import { Interruption, UserError } from "../../core/errors.js";
import { mapLeaves } from "../../core/json.js";
import { KnownSecrets } from "../../core/redaction/known-secrets.js";
import { maskShapes } from "../../core/redaction/secret-shapes.js";
import { secretsIn } from "./checks/secrets.js";
import { resolveAddress } from "./config/variables.js";
import type { ConnectOptions, Server, Tool, ToolListing } from "./server.js";

const CONCURRENCY = 4;
const REASON_WIDTH = 300;

export interface Inspection {
  server: Server;
  /** This is the server's listing with no secret masked. No part of it may be shown. */
  unmasked?: ToolListing;
  /** If the tools were not listed, this is the reason. */
  reason?: string;
  /** This is true if the server was contacted and gave no list. */
  hasFailed?: boolean;
}

export async function inspectAll(servers: readonly Server[], connection?: ConnectOptions): Promise<Inspection[]> {
  const inspections = await pLimit(CONCURRENCY).map(servers, (server) => inspect(server, connection));
  // The interruption is thrown only here, after every child process has ended.
  if (connection?.stop.aborted) throw new Interruption(connection.stop.reason);
  return inspections;
}

async function inspect(server: Server, connection?: ConnectOptions): Promise<Inspection> {
  const secrets = new KnownSecrets();
  for (const value of secretsIn(server).flatMap(({ values }) => values)) secrets.learn(value);
  const inspectionOf = (listing?: ToolListing): Inspection => ({
    server: { ...server, listing: listing && withoutSecrets(listing, secrets) },
    unmasked: listing,
  });

  const reason = reasonNotToConnect(server, connection);
  if (reason) return { ...inspectionOf(server.listing), reason: server.listing ? undefined : reason };
  try {
    const address = resolveAddress(server, connection!.env, secrets);
    const { fetchToolListing } = await import("./connect/client.js");
    return inspectionOf(await fetchToolListing(address, connection!));
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    const problem = maskShapes(secrets.rewrite(error.message)).replace(/\s+/g, " ");
    return { ...inspectionOf(server.listing), reason: clip(problem, REASON_WIDTH), hasFailed: true };
  }
}

function reasonNotToConnect(
  { name, program, endpoint, isDisabled }: Server,
  connection?: ConnectOptions,
): string | undefined {
  if (isDisabled) return "it is disabled.";
  if (!program && !endpoint) return "its entry has no command or URL, as when an extension or a hub supplies them.";
  if (!connection) return "the config does not list its tools. Add --connect to ask the server.";
  return connection.skip.includes(name) ? "--skip names it." : undefined;
}

/**
 * Masks the known secrets, since a server may echo its own key. Text that only looks like a secret is kept, or a server
 * could hide text from the checks behind `?key=`.
 */
function withoutSecrets({ tools, instructions }: ToolListing, secrets: KnownSecrets): ToolListing {
  return {
    tools: mapLeaves(tools, (leaf) => (typeof leaf === "string" ? secrets.rewrite(leaf) : leaf)) as Tool[],
    instructions: instructions && secrets.rewrite(instructions),
  };
}

// Runs the whole scan: it reads the servers from the configs, lists their tools, and applies the checks.
import { resolve } from "node:path";
import { sameValue } from "../../core/canonical.js";
import { counted, listed, showName, showValue } from "../../core/display.js";
import { suggestion, UserError } from "../../core/errors.js";
import { kindOf } from "../../project/store/folders.js";
import { checkConfiguration } from "./checks/configuration.js";
import { checkEscalation } from "./checks/escalation.js";
import { checkExfiltration } from "./checks/exfiltration.js";
import { checkInjection } from "./checks/injection.js";
import { checkRugPull } from "./checks/rug-pull.js";
import { checkCredentials } from "./checks/secrets.js";
import { checkShadowing } from "./checks/shadowing.js";
import { readServers } from "./config/servers.js";
import { ignoreFilterOf } from "./ignoring.js";
import { type Inspection, inspectAll } from "./inspect.js";
import { lockedListing, readLock, updateLock } from "./lock.js";
import { scanReport } from "./report.js";
import type { McpScan } from "./schema.js";
import { type ConnectOptions, type Finding, type Server, toolsOf } from "./server.js";

export interface ScanOptions {
  files: readonly string[];
  lock: { path: string; isRequired: boolean; update: boolean };
  ignore: readonly string[];
  /** Without these options, no server is started and no request is sent. */
  connection?: ConnectOptions;
}

export async function scan({
  files,
  lock: { path, isRequired, update },
  ignore,
  connection,
}: ScanOptions): Promise<McpScan> {
  // All input is checked before any server starts.
  const isIgnored = ignoreFilterOf(ignore);
  const configured = serversOf(files, connection?.skip ?? []);
  const lock = kindOf(path) === "missing" && (update || !isRequired) ? undefined : readLock(path);

  const inspections = await inspectAll(configured, connection);
  const servers = inspections.map(({ server }) => server);
  const changes = lock ? servers.flatMap((server) => checkRugPull(server, lockedListing(lock, server))) : [];
  const seen = inspections.filter(({ reason }) => !reason).length;
  const updates = update && !inspections.some(({ hasFailed }) => hasFailed);
  const notes: string[] = [];
  if (updates) {
    if (!seen) throw new UserError(`${path}: no server's tools were seen, so there is nothing to lock. Add --connect.`);
    await updateLock(lock ?? { path, servers: [] }, files, servers);
    notes.push(
      `Locked ${counted(seen, "server")} in ${path}${lock ? `, with ${counted(changes.length, "change")}` : ""}. Review and commit it.`,
    );
  } else if (update) notes.push(`${path} is left as it was, since a server gave no list of its tools.`);
  else if (!lock) notes.push(`There is no ${path}, so rug pulls were not looked for. --update-lock writes it.`);
  const declared = configured.filter(
    ({ listing, program, endpoint, name }) =>
      listing && (program ?? endpoint) && (!connection || connection.skip.includes(name)),
  );
  if (declared.length)
    notes.push(
      `The tools of ${listed(declared.map(({ name }) => showName(name)))} are as the config states them. Only --connect shows what a server really offers.`,
    );

  const shown = findingsIn(servers);
  const findings = [...shown, ...findingsHiddenByMasking(inspections, shown), ...(updates ? [] : changes)];
  const kept = findings.filter((finding) => !isIgnored(finding));
  if (ignore.length) notes.push(`--ignore left out ${counted(findings.length - kept.length, "finding")}.`);
  return scanReport(inspections, kept, notes);
}

function serversOf(files: readonly string[], skip: readonly string[]): Server[] {
  const distinct = files.filter((file, i) => files.findIndex((one) => resolve(one) === resolve(file)) === i);
  const servers = distinct.flatMap((file) => readServers(file));
  if (!servers.length)
    throw new UserError(
      `${distinct.join(", ")}: the list of MCP servers is empty, so there is nothing to scan. Name another config.`,
    );
  const names = servers.map(({ name }) => name);
  const stray = skip.find((name) => !names.includes(name));
  if (stray !== undefined)
    throw new UserError(`--skip: no server is named ${showValue(stray)}.${suggestion(stray, names)}`);
  return servers;
}

function findingsIn(servers: readonly Server[]): Finding[] {
  const checks = [checkInjection, checkEscalation, checkCredentials, checkConfiguration];
  return [
    ...servers.flatMap((server) => checks.flatMap((check) => check(server))),
    ...checkShadowing(servers),
    ...checkExfiltration(servers),
  ];
}

/**
 * A variable's value may be an ordinary word, and masking that word could hide a finding. So the checks are run on the
 * unmasked text too, and what they add is reported without a quotation.
 */
function findingsHiddenByMasking(inspections: readonly Inspection[], shown: readonly Finding[]): Finding[] {
  const isUnchanged = ({ server, unmasked }: Inspection): boolean =>
    server.listing?.instructions === unmasked?.instructions && sameValue(server.listing?.tools, unmasked?.tools);
  if (inspections.every(isUnchanged)) return [];
  const masked = new Map<Server, Server>(
    inspections.map(({ server, unmasked }) => [{ ...server, listing: unmasked }, server]),
  );
  return findingsIn([...masked.keys()]).flatMap(({ code, severity, path, ...found }) => {
    const server = masked.get(found.server)!;
    const tool = toolsOf(server)[toolsOf(found.server).findIndex(({ name }) => name === found.tool)]?.name;
    const isShown = shown.some(
      (one) => one.server === server && one.tool === tool && one.code === code && one.severity === severity,
    );
    const message =
      "The text is not quoted, since it holds the value of a secret or a variable. Read it in your client.";
    return isShown ? [] : { code, severity, message, server, tool, path };
  });
}

import { basename, join, resolve } from "node:path";
import { type OutputFlags, type StoreFlags, wantsJson } from "../../cli/flags.js";
import { EXIT, type Io, tell } from "../../cli/io.js";
import { printView } from "../../cli/view.js";
import { workspaceOf } from "../../cli/workspace.js";
import { UserError } from "../../core/errors.js";
import { dotenvIn } from "../../core/redaction/env-files.js";
import { settingsWithSuites } from "../../project/sources.js";
import type { Workspace } from "../../project/workspace.js";
import { publishFile } from "./publish.js";
import { findPublication } from "./registry.js";
import { renderVerification } from "./reporter.js";
import { readKey } from "./signing.js";
import { verifyFile } from "./verify.js";

interface PublishFlags extends OutputFlags, StoreFlags {
  key?: string;
  name?: string;
  agentName?: string;
  agentVersion?: string;
  registry?: string;
  registryDir?: string;
}

export async function publish(path: string, flags: PublishFlags, io: Io): Promise<number> {
  wantsJson("publish", flags);
  const workspace = workspaceOf(flags, io);
  const { root, store } = workspace;
  const publisher = {
    agent: flags.name || flags.agentName || basename(resolve(root)),
    version: flags.agentVersion,
    key: flags.key === undefined ? undefined : readKey(flags.key, "private"),
    settings: await settingsWithSuites(workspace),
    env: { ...dotenvIn(root), ...io.env },
  };
  const isInStore = (flags.registry ?? flags.registryDir) === undefined;
  const file = await publishFile(path, publisher, registryOf(flags, workspace), isInStore ? store : undefined);
  tell(io, `Wrote ${file}. It holds every run's tool calls and answer, so read it before you share it.`);
  return verify(file, { format: flags.format, json: flags.json, key: flags.key }, io);
}

export async function verify(file: string | undefined, flags: PublishFlags, io: Io): Promise<number> {
  const isJson = wantsJson("verify", flags);
  const workspace = workspaceOf(flags, io);
  const agent = flags.name ?? flags.agentName;
  if ((file === undefined) === (agent === undefined))
    throw new UserError("Name a published file, or give --name to find one in the registry, but not both.");
  const path = file ?? findPublication(registryOf(flags, workspace), agent!, flags.agentVersion);
  const key = flags.key === undefined ? undefined : readKey(flags.key, "public");
  const view = verifyFile(path, key);
  await printView(view, isJson, renderVerification, io);
  return view.passed ? EXIT.pass : EXIT.regression;
}

function registryOf(flags: PublishFlags, workspace: Workspace): string {
  return flags.registry ?? flags.registryDir ?? join(workspace.store, "registry");
}

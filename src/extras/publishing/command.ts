import { basename, join, resolve } from "node:path";
import { loadDocument } from "../../adapters/load.js";
import { type OutputFlags, type StoreFlags, wantsJson } from "../../cli/flags.js";
import { EXIT, type Io, tell } from "../../cli/io.js";
import { printView } from "../../cli/view.js";
import { rootOf, storeOf } from "../../cli/workspace.js";
import { UserError, within } from "../../core/errors.js";
import type { Json } from "../../core/json.js";
import { dotenvIn } from "../../core/redaction/env-files.js";
import { settingsWithSuites } from "../../project/sources.js";
import { writeReadable } from "../../project/store/baselines.js";
import { readText } from "../../project/store/read.js";
import { openStore } from "../../project/store/recordings.js";
import { renderJson } from "../../reporters/json.js";
import { publicationOf } from "./publish.js";
import { findPublication, publicationPath } from "./registry.js";
import { renderVerification } from "./reporter.js";
import { readKey } from "./seal.js";
import { verified } from "./verify.js";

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
  const [root, store] = [rootOf(flags), storeOf(flags, io)];
  const publisher = {
    agent: flags.name || flags.agentName || basename(resolve(root)),
    version: flags.agentVersion,
    key: flags.key === undefined ? undefined : readKey(flags.key, "private"),
    settings: await settingsWithSuites(flags, io),
    env: { ...dotenvIn(root), ...io.env },
  };
  const { data } = await loadDocument(path);
  const publication = within(path, () => publicationOf(data as Json, publisher));
  const file = publicationPath(registryOf(flags, io), publication);
  if ((flags.registry ?? flags.registryDir) === undefined) await openStore(store);
  await writeReadable(file, [...renderJson(publication)]);
  tell(io, `Wrote ${file}. It holds every run's tool calls and answer, so read it before you share it.`);
  return verify(file, { format: flags.format, json: flags.json, key: flags.key }, io);
}

export async function verify(file: string | undefined, flags: PublishFlags, io: Io): Promise<number> {
  const isJson = wantsJson("verify", flags);
  const agent = flags.name ?? flags.agentName;
  if ((file === undefined) === (agent === undefined))
    throw new UserError("Name a published file, or give --name to find one in the registry, but not both.");
  const path = file ?? findPublication(registryOf(flags, io), agent!, flags.agentVersion);
  const key = flags.key === undefined ? undefined : readKey(flags.key, "public");
  const text = readText(path);
  const view = within(path, () => verified(path, text, key));
  await printView(view, isJson, renderVerification, io);
  return view.passed ? EXIT.pass : EXIT.regression;
}

function registryOf(flags: PublishFlags, io: Io): string {
  return flags.registry ?? flags.registryDir ?? join(storeOf(flags, io), "registry");
}

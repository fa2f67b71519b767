import { basename, join, resolve } from "node:path";
import { loadDocument } from "../adapters/load.js";
import { dotenvIn } from "../capture/environment.js";
import { within } from "../model/errors.js";
import type { Json } from "../model/json.js";
import { fileNameOf, publicationOf } from "../publications/publish.js";
import { readKey } from "../publications/seal.js";
import { verified } from "../publications/verify.js";
import { renderJson } from "../reporters/json.js";
import { renderVerification } from "../reporters/verification.js";
import { writeReadable } from "../store/baselines.js";
import { readText } from "../store/read.js";
import { openStore } from "../store/recordings.js";
import { type OutputFlags, type StoreFlags, wantsJson } from "./flags.js";
import { EXIT, type Io, tell } from "./io.js";
import { rootOf, storeOf } from "./locations.js";
import { settingsWithSuites } from "./sources.js";
import { printView } from "./view.js";

interface VerifyFlags extends OutputFlags {
  key?: string;
}

interface PublishFlags extends VerifyFlags, StoreFlags {
  name?: string;
  agentVersion?: string;
  registry?: string;
}

export async function publish(path: string, flags: PublishFlags, io: Io): Promise<number> {
  wantsJson("publish", flags);
  const [root, store] = [rootOf(flags), storeOf(flags, io)];
  const publisher = {
    agent: flags.name || basename(resolve(root)),
    version: flags.agentVersion,
    key: flags.key === undefined ? undefined : readKey(flags.key, "private"),
    settings: await settingsWithSuites(flags, io),
    env: { ...dotenvIn(root), ...io.env },
  };
  const { data } = await loadDocument(path);
  const publication = within(path, () => publicationOf(data as Json, publisher));
  const file = join(flags.registry ?? join(store, "registry"), fileNameOf(publication));
  if (flags.registry === undefined) await openStore(store);
  await writeReadable(file, [...renderJson(publication)]);
  tell(io, `Wrote ${file}. It holds every run's tool calls and answer, so read it before you share it.`);
  return verify(file, flags, io);
}

export async function verify(path: string, flags: VerifyFlags, io: Io): Promise<number> {
  const isJson = wantsJson("verify", flags);
  const key = flags.key === undefined ? undefined : readKey(flags.key, "public");
  const text = readText(path);
  const view = within(path, () => verified(path, text, key));
  await printView(view, isJson, renderVerification, io);
  return view.passed ? EXIT.pass : EXIT.regression;
}

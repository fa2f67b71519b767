import { basename, posix } from "node:path";
import { answer } from "./approve/bot.js";
import { Refusal, readRequest } from "./approve/request.js";
import { openJob } from "./job.js";
import { gateName, gateWorkflow } from "./names.js";
import { commitCassettes } from "./refresh.js";
import { CONFIG_NAME } from "../../project/config/find.js";
import { Repository } from "../../project/git/repository.js";
import type { StoreFlags } from "../../cli/flags.js";
import { EXIT, type Io, jobLogOf, tell } from "../../cli/io.js";
import { rootOf } from "../../cli/workspace.js";

interface BotFlags extends StoreFlags {
  workflow?: string;
  check?: string;
  tag?: string[];
}

export async function approveFromComment(selection: string[], flags: BotFlags, io: Io): Promise<number> {
  const { repository, folder } = checkoutOf(flags, io);
  const request = await readRequest(io.env, repository.top, folder);
  if (typeof request === "string") {
    tell(io, `${request} There is nothing to do.`);
    return EXIT.pass;
  }
  const { workflow = gateWorkflow(folder), check = gateName(folder), tag: tags = [] } = flags;
  const config = posix.join(folder, basename(flags.config ?? CONFIG_NAME));
  try {
    await answer(
      request,
      { repository, folder, config, workflow, check, selection, tags },
      openJob(io.env, jobLogOf(io)),
    );
    return EXIT.pass;
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    for (const line of [`Not approved. ${error.message}`, ...error.details]) tell(io, line);
    return EXIT.regression;
  }
}

export async function refresh(flags: StoreFlags, io: Io): Promise<number> {
  const { repository, folder } = checkoutOf(flags, io);
  await commitCassettes(openJob(io.env, jobLogOf(io)), repository, folder);
  return EXIT.pass;
}

function checkoutOf(flags: StoreFlags, io: Io): { repository: Repository; folder: string } {
  const repository = Repository.open(rootOf(flags), io.env, "This command");
  return { repository, folder: repository.pathOf(rootOf(flags))! };
}

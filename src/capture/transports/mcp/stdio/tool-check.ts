// In a replay, asks a local server for its tools, and makes it a miss if they are not the recorded ones.
import type { ChildProcess } from "node:child_process";
import { objectOf, textOrEmpty } from "../../../../adapters/fields.js";
import { showDuration, showName } from "../../../../core/display.js";
import type { Json, JsonObject } from "../../../../core/json.js";
import type { ServerLaunch } from "../../../hooks/node/mcp-link.js";
import { startTimer } from "../../../process/timers.js";
import type { TransportContext } from "../../transport.js";
import { isRequest, LIST_TOOLS, type Message, messagesIn, messageText } from "../messages.js";
import { outcomeIn } from "../outcomes.js";
import { allTools, OwnRequests } from "../own-requests.js";
import type { McpServer, RecordedExchange } from "../servers.js";
import { Lines } from "./lines.js";
import { withServerAside } from "./server-aside.js";

/** A launcher such as `npx` may have to install the server first. */
const START_LIMIT_MS = 30_000;

/** The server is to be asked as the agent would: after the same `handshake`, and with requests `like` this one. */
export interface Opening {
  handshake: readonly Message[];
  like: Message;
}

export async function checkTools(
  server: McpServer,
  launch: ServerLaunch,
  opening: Opening,
  context: TransportContext,
): Promise<void> {
  const { all, name } = server;
  const { player, traffic } = all.run;
  const pages = all.recorded.filter(
    ({ request, outcome }) => request.server === name && request.method === LIST_TOOLS && outcomeIn(outcome).result,
  );
  const recorded = await allTools((params) => recordedPage(server, pages, params));
  if (!recorded || player!.miss) return;
  const tools = await withServerAside(launch, context, player!.cassette, (child) =>
    toolsOf(child, opening, all.run.stop),
  );
  if (typeof tools === "string") {
    if (!player!.miss)
      traffic?.warnings.add(
        `The MCP server ${showName(name)} ${tools}, so its tools were not compared with the recorded ones.`,
      );
    return;
  }
  const changes = all.changesFrom(byName(recorded), byName(tools));
  if (!changes.length) return;
  const causes = changes.map((change) => ({ ...change, part: { kind: "tool_schema", field: change.path } as const }));
  all.noteMiss(pages[0]!.request, pages[0], causes);
}

/** The first list is the one to compare, since a call may have changed a later one. */
function recordedPage(
  { all }: McpServer,
  pages: readonly RecordedExchange[],
  params: JsonObject,
): JsonObject | undefined {
  const page = pages.find(({ request }) => !all.changesFrom(request.input, params).length);
  const exchange = page && all.run.player!.optionalAnswer((request) => request === page.request);
  return exchange?.kind === "mcp" ? objectOf(outcomeIn(exchange.outcome).result) : undefined;
}

/** Some servers list their tools in another order each time. */
function byName(tools: readonly Json[]): JsonObject {
  return Object.fromEntries(tools.map((tool) => [textOrEmpty(objectOf(tool).name), tool]));
}

/** Resolves to the tools, or to the reason why there are none. */
async function toolsOf(child: ChildProcess, { handshake, like }: Opening, stop: AbortSignal): Promise<Json[] | string> {
  const send = (text: string): void => void child.stdin!.write(`${text.trim()}\n`);
  const requests = new OwnRequests(({ text }) => send(text));
  let reason: string | undefined;
  const giveUp = (why: string): void => {
    reason ??= why;
    requests.close();
  };
  const lines = new Lines();
  child.stderr!.resume();
  child.stdout!.on("data", (chunk: Buffer) => {
    try {
      for (const message of lines.add(chunk).flatMap((line) => messagesIn(line.toString())))
        if (!requests.takes(message) && isRequest(message))
          send(messageText({ id: message.id, result: message.method === "roots/list" ? { roots: [] } : {} }));
    } catch {
      giveUp("sent a message that cannot be read");
    }
  });
  child.on("error", ({ code }: NodeJS.ErrnoException) =>
    giveUp(code === "ENOENT" ? "is not installed here" : `cannot be started (${code})`),
  );
  child.on("close", (code, signal) =>
    giveUp(signal ? `was ended by ${signal}` : `exited with code ${code} as it started`),
  );
  const onStop = (): void => giveUp("was stopped");
  stop.addEventListener("abort", onStop);
  const timer = startTimer(START_LIMIT_MS, () => giveUp(`did not answer within ${showDuration(START_LIMIT_MS)}`));
  await requests.repeat(handshake);
  const tools = await requests.listTools(like);
  timer.stop();
  stop.removeEventListener("abort", onStop);
  return tools ?? reason ?? "refused to list them";
}

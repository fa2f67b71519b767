// Runs a local server beside a replay, where it serves no call. Its own HTTP goes to a second set of proxies, which
// answer from the cassette and refuse the rest, so that nothing goes out and nothing counts as the agent's.
import type { ChildProcess } from "node:child_process";
import spawn from "cross-spawn";
import type { Environment } from "../../../../core/environment.js";
import { Redactor } from "../../../../core/redaction/redactor.js";
import type { Cassette } from "../../../../core/schemas/cassette.js";
import { FOLDER_VARIABLE, type ServerLaunch } from "../../../hooks/node/mcp-link.js";
import { endProcessTree, IN_OWN_GROUP } from "../../../process/process-tree.js";
import { RunRecording } from "../../../run-recording.js";
import { httpTransport } from "../../http/proxy.js";
import { spanTransport } from "../../spans.js";
import type { TransportContext, TransportEndpoint } from "../../transport.js";
import { wrappedCallTransport } from "../../wrapped-calls.js";
import { serverCommand } from "./commands.js";

/** The server has done no work that it would need time to save. */
const GRACE_MS = 300;

/** Starts the server, and ends it with all that it started once `use` has resolved. */
export async function withServerAside<T>(
  launch: ServerLaunch,
  context: TransportContext,
  cassette: Cassette,
  use: (server: ChildProcess) => Promise<T>,
): Promise<T> {
  const endpoints: TransportEndpoint[] = [];
  const hosts: string[] = [];
  const { NODE_OPTIONS, PYTHONPATH } = launch.env;
  const aside = { ...context, env: { ...context.env, NODE_OPTIONS, PYTHONPATH }, isOffline: true, hosts };
  let server: ChildProcess | undefined;
  try {
    for (const transport of [spanTransport, wrappedCallTransport, httpTransport]) {
      for await (const endpoint of transport.start(aside)) {
        endpoints.push(endpoint);
        hosts.push(endpoint.host);
      }
    }
    const redactor = new Redactor(context.settings.redaction, context.env, launch.env);
    const run = new RunRecording(redactor, context.settings, { replaying: { cassette, liveOnMiss: false } });
    for (const endpoint of endpoints) endpoint.beginRun(run);
    const [program, ...args] = serverCommand(launch);
    // With an empty folder for a recorder, a relay or a hook inside the server leaves its children alone.
    const env = { ...launch.env, ...redirects(endpoints, launch.env), [FOLDER_VARIABLE]: "" };
    server = spawn(program!, args, { cwd: launch.cwd, env, ...IN_OWN_GROUP });
    server.stdin!.on("error", () => {});
    return await use(server);
  } finally {
    // Closing its input is what ends a server in a container.
    server?.stdin?.end();
    if (server?.pid) await endProcessTree(server, { graceMs: GRACE_MS });
    for (const pipe of [server?.stdout, server?.stderr]) pipe?.destroy();
    await Promise.all(endpoints.map((endpoint) => endpoint.stop()));
  }
}

/** The forward proxy is forced on the server. Any other address replaces only one that the server was given. */
function redirects(endpoints: readonly TransportEndpoint[], given: Environment): Environment {
  const entries = endpoints.flatMap(({ variables }) =>
    Object.entries(variables).filter(([name]) => "HTTPS_PROXY" in variables || name in given),
  );
  return Object.fromEntries(entries);
}

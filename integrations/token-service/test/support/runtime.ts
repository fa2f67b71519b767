import { fileURLToPath } from "node:url";
import { buildSync } from "esbuild";
import { Miniflare, type Request, type RequestInit, type Response, type WorkerOptions } from "miniflare";
import wrangler from "../../wrangler.json";

const script = buildSync({
  entryPoints: [fileURLToPath(new URL(`../../${wrangler.main}`, import.meta.url))],
  bundle: true,
  format: "esm",
  conditions: ["workerd", "worker", "browser"],
  write: false,
}).outputFiles[0]!.text;

// Starting workerd is the slow part, so one process holds every copy of the Worker.
const workers: WorkerOptions[] = [];
let miniflare: Miniflare | undefined;
let log = "";

/** Adds a copy of the bundled Worker and returns its origin. All that it sends goes to `outbound`. */
export function deploy(
  bindings: Record<string, string | number>,
  outbound: (request: Request) => Promise<Response>,
): string {
  if (miniflare) throw new Error("workerd is already running: create the Service outside the test's body.");
  const name = `tokens-${workers.length}`;
  workers.push({
    name,
    routes: [`${name}.acme.test/*`],
    modules: true,
    script,
    compatibilityDate: wrangler.compatibility_date,
    bindings,
    outboundService: outbound,
  });
  return `https://${name}.acme.test`;
}

export function dispatch(url: string, init?: RequestInit): Promise<Response> {
  miniflare ??= new Miniflare({
    workers,
    // Otherwise Miniflare downloads cf.json from Cloudflare.
    cf: false,
    handleRuntimeStdio: (...streams: NodeJS.ReadableStream[]) => {
      for (const stream of streams) {
        stream.on("data", (chunk) => {
          log += chunk;
        });
      }
    },
  });
  return miniflare.dispatchFetch(url, init);
}

/** Stops workerd and returns all that it logged. */
export async function stop(): Promise<string> {
  await miniflare?.dispose();
  return log;
}

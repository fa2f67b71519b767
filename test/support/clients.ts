import { writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { expect } from "vitest";
import { agentdiff, BASELINE, baselineRuns, chatModel, server } from "./capture.js";
import { inFolder } from "./cli.js";
import { secureServer, trusting } from "./https.js";

const AGENT = resolve("test/capture/agents/clients.mjs");
const PATHS = ["/fetch", "/plain-fetch", "/https", "/own-roots", "/http", "/http2"];

/** Records an agent that uses each HTTP client of this `node`, and replays it unchanged and changed. */
export async function expectClientsToReplay(node) {
  const echo = ({ url }) => url;
  const [model, shop, plain] = [await chatModel("Hi."), await secureServer(echo), await server(echo)];
  inFolder({ "amount.txt": "20" });
  const env = { ...model.env, ...trusting(), SHOP: shop.url, PLAIN_SHOP: plain.url };
  const recorded = await agentdiff(["record", "-n", "1", "--", node, AGENT], env);
  expect(recorded.code, recorded.stderr).toBe(0);
  expect(baselineRuns()[0].final_output.result).toBe(PATHS.map((path) => `"${path}"`).join(" "));
  // A signature may cover the host, in the header that the client's version of HTTP has for it.
  const hosts = shop.requests.map(({ headers }) => headers.host ?? `h2 ${headers[":authority"]}`);
  expect(hosts).toEqual([...Array(3).fill(`localhost:${shop.port}`), `h2 localhost:${shop.port}`]);

  const replay = async () => (await agentdiff(`replay ${BASELINE} --rerun --json`, env)).json();
  expect(await replay()).toMatchObject({ passed: true, replayed_requests: 7, changed_output: null });
  writeFileSync("amount.txt", "2000");
  expect((await replay()).miss.causes).toMatchObject([{ subject: "the field amount", old_value: 20, new_value: 2000 }]);
  expect(shop.requests.length + plain.requests.length).toBe(PATHS.length);
}

// Requests to URLs that no variable names.
import { existsSync, writeFileSync } from "node:fs";
import { connect } from "node:net";
import { expect, test } from "vitest";
import { addressOf, hostMatcher } from "../../src/capture/transports/http/hosts.js";
import { DEFAULT_PASS_THROUGH } from "../../src/capture/transports/http/pass-through.js";
import {
  agent,
  agentdiff,
  BASELINE,
  baselineRuns,
  CASSETTE,
  chatModel,
  read,
  record,
  replay,
  server,
} from "../support/capture.js";
import { inFolder } from "../support/cli.js";
import { expectClientsToReplay } from "../support/clients.js";
import { secureServer, trusting } from "../support/https.js";

const SCENARIO = '[gate]\ncontrol = false\n[scenario.default]\ncommand = ["node", "agent.mjs"]\n';
const paying = (url, amount = 20) =>
  agent(
    `await ask("Hi"); console.log(await post("${url}/refunds", { amount: ${amount} }).then((reply) => reply.text(), () => "unreachable"));`,
  );
const answer = () => baselineRuns()[0].final_output.result;

test("each of Node's HTTP clients is recorded and replayed", () => expectClientsToReplay(process.execPath));

test("a changed write blocks, though it is no step of the run", async () => {
  const [model, shop] = [await chatModel("Hi."), await server(() => "ok")];
  inFolder({ "agent.mjs": paying(shop.url), "agentdiff.toml": SCENARIO });
  expect((await agentdiff("record -n 2", model.env)).code).toBe(0);
  expect(baselineRuns()[0].steps).toHaveLength(1);
  writeFileSync("agent.mjs", paying(shop.url, 2000));
  expect((await agentdiff("check --json", model.env)).json().scenarios[0].violations).toMatchObject([
    { code: "changed_argument", message: expect.stringContaining("POST http://localhost/refunds") },
  ]);
});

test("the authority's key is in no file, and its files are gone afterwards", async () => {
  const model = await chatModel("Hi.");
  const main = `await ask("Hi"); const folder = env.SSL_CERT_FILE.replace(/[\\w.-]+$/, "");
    fs.writeFileSync("seen", JSON.stringify({ folder, text: fs.readdirSync(folder).map((name) => fs.readFileSync(folder + name, "utf8")).join() + JSON.stringify(env) }));`;
  inFolder({ "agent.mjs": agent(main) });
  await record(model.env);
  const { folder, text } = JSON.parse(read("seen"));
  expect(new Set(text.match(/BEGIN [A-Z ]+/g))).toEqual(new Set(["BEGIN CERTIFICATE"]));
  expect(existsSync(folder)).toBe(false);
});

test("a server whose certificate the agent would not trust gets no request, and the fix is named", async () => {
  const [model, shop] = [await chatModel("Hi."), await secureServer(() => "ok")];
  const impostor = await secureServer(() => "ok", "other.test");
  inFolder({ "agent.mjs": paying(shop.url) });
  const { PATH } = process.env;
  expect(await record({ ...model.env, PATH })).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/cannot reach https:\/\/localhost.*NODE_EXTRA_CA_CERTS/s),
  });
  writeFileSync("agent.mjs", paying(`https://localhost:${impostor.port}`));
  expect((await record({ ...model.env, ...trusting() })).stderr).toContain("other.test");
  expect(answer()).toBe("unreachable");
  expect(await replay({ PATH })).toMatchObject({ passed: true, changed_output: null });
  expect([shop.requests, impostor.requests]).toEqual([[], []]);
});

test("a company's proxy and roots are used for what is recorded, and for what is passed through", async () => {
  const model = await chatModel("Hi.");
  const shops = {
    "shop.test:443": await secureServer(() => "ok", "shop.test"),
    "logs.test:443": await secureServer(() => "ok", "logs.test"),
  };
  const [company, tunnels] = [await server(() => "not a tunnel"), []];
  company.listener.on("connect", ({ url, headers }, socket) => {
    tunnels.push(`${url} ${atob(headers["proxy-authorization"].slice("Basic ".length))}`);
    socket.write("HTTP/1.1 200 OK\r\n\r\n");
    socket
      .on("error", () => {})
      .pipe(connect(shops[url].port, "127.0.0.1").on("error", () => {}))
      .pipe(socket);
  });
  const main = `await ask("Hi"); for (const host of ["shop", "logs"]) await post("https://" + host + ".test/x", {});`;
  inFolder({ "agent.mjs": agent(main), "agentdiff.toml": '[capture]\npass_through = ["logs.test"]\n' });
  const env = { ...model.env, ...trusting(), HTTPS_PROXY: company.url.replace("//", "//kim:p%40ss@") };
  const recorded = await record(env);
  expect(recorded.code, recorded.stderr).toBe(0);
  expect(tunnels).toEqual(["shop.test:443 kim:p@ss", "logs.test:443 kim:p@ss"]);
  expect(read(CASSETTE)).not.toContain("logs.test");
  expect(await replay(env)).toMatchObject({ passed: true, replayed_requests: 2 });
  expect(Object.values(shops).map(({ requests }) => requests.length)).toEqual([1, 2]);
});

test("telemetry and a package manager's downloads are left out, but not what it publishes", async () => {
  const [model, other] = [await chatModel("Hi."), await server(() => "ok")];
  const main = `await ask("Hi"); const npm = { "user-agent": "npm/11.0.0" };
    await post("${other.url}/v1/traces/ingest", {}); await fetch("${other.url}/left-pad", { headers: npm }); await post("${other.url}/our-package", {}, npm);`;
  inFolder({ "agent.mjs": agent(main) });
  await record(model.env);
  expect(await replay()).toMatchObject({ passed: true, replayed_requests: 2 });
  expect(other.requests.slice(3).map(({ url }) => url)).toEqual(["/v1/traces/ingest", "/left-pad"]);
});

test("a client that hangs up on our certificate is told of the fix", async () => {
  const [model, shop] = [await chatModel("Hi."), await secureServer(() => "ok")];
  const main = `const secureContext = process.getBuiltinModule("tls").createSecureContext({ ca: fs.readFileSync("root.pem") });
    await new Promise((done) => process.getBuiltinModule("https").get("${shop.url}", { secureContext }).on("error", done)); await ask("Hi");`;
  inFolder({ "agent.mjs": agent(main) });
  expect((await record({ ...model.env, ...trusting() })).stderr).toMatch(
    /refused the certificate.*add "localhost" to \[capture\] pass_through/s,
  );
});

test("a WebSocket works live, makes the cassette one that cannot stand for a run, and is a miss in a replay", async () => {
  const [model, feed] = [await chatModel("Hi."), await server(() => "ok")];
  let opened = 0;
  feed.listener.on("upgrade", (_, socket) =>
    socket.end(`HTTP/1.1 101 OK\r\nconnection: upgrade\r\nupgrade: websocket\r\n\r\n${++opened}`),
  );
  const listening =
    agent(`await ask("Hi"); await new Promise((done) => http.get("${feed.url}", { headers: { connection: "upgrade", upgrade: "websocket" } })
    .on("upgrade", async (_, socket, head) => done(console.log(head + Buffer.concat(await socket.toArray())))).on("error", done));`);
  inFolder({ "agent.mjs": agent('await ask("Hi");'), "agentdiff.toml": SCENARIO });
  await agentdiff("record -n 1", model.env);
  writeFileSync("agent.mjs", listening);
  expect([(await agentdiff("check --offline")).code, opened]).toEqual([1, 0]);
  await agentdiff("record -n 1", model.env);
  expect(answer()).toBe("1");
  expect(await agentdiff("check --offline")).toMatchObject({
    code: 2,
    stdout: expect.stringMatching(/A WebSocket to 127\.0\.0\.1.*pass_through/s),
  });
});

test("a server that the agent starts is part of the agent, though it was called before it was up", async () => {
  const [model, free] = [await chatModel("Hi."), await server(() => {})];
  free.stop();
  const main = `const url = "${free.url}"; await fetch(url).catch(() => {});
    const own = http.createServer(async (_, response) => response.end((await ask(fs.readFileSync("prompt.txt", "utf8"))).content));
    await new Promise((done) => own.listen(${free.port}, "127.0.0.1", done));
    console.log(await (await fetch(url)).text()); process.exit();`;
  inFolder({ "agent.mjs": agent(main), "prompt.txt": "Be brief." });
  await record(model.env);
  expect(await replay()).toMatchObject({ passed: true, replayed_requests: 1 });
  writeFileSync("prompt.txt", "Be rude.");
  expect((await replay()).miss.causes).toMatchObject([{ kind: "prompt" }]);
});

test("the client of an agent that runs elsewhere never passes by replay", async () => {
  const remote = await server(() => "Refunded.");
  inFolder({
    "agent.mjs": `const run = async () => (await fetch("${remote.url}/chat")).json(); export { run }; if (process.argv[1]?.endsWith("agent.mjs")) await run();`,
  });
  expect(await record({})).toMatchObject({ code: 2, stderr: expect.stringContaining("behind a server") });
  await agentdiff("record -n 1 ./agent.mjs:run");
  const before = remote.requests.length;
  await agentdiff("check");
  expect(remote.requests.length).toBeGreaterThan(before);
});

test("a recording without all traffic replays as it did, and its baseline takes no request for a new write", async () => {
  const [model, shop] = [await chatModel("Hi."), await server(() => "ok")];
  inFolder({
    "agent.mjs": paying(shop.url),
    "agentdiff.toml": `[capture]\npass_through = ["localhost:${shop.port}"]\n${SCENARIO}`,
  });
  await agentdiff("record -n 2", model.env);
  const { all_traffic, ...cassette } = JSON.parse(read(CASSETTE));
  writeFileSync(CASSETTE, JSON.stringify({ ...cassette, schema_version: "1.0.0" }));
  writeFileSync(BASELINE, read(BASELINE).replaceAll("recorded_apis", "other"));
  writeFileSync("agentdiff.toml", SCENARIO);
  expect([(await agentdiff("check --offline")).code, shop.requests.length]).toEqual([0, 3]);
  expect((await agentdiff("check --live --json", model.env)).json().scenarios).toMatchObject([
    { status: "pass", warnings: [] },
  ]);
});

test.each([
  [["example.com"], "https://a.example.com", true],
  [["example.com"], "https://badexample.com", false],
  [[" .Example.com", ""], "https://example.com", true],
  [["https://example.com/"], "https://example.com", true],
  [["example.com:8443"], "https://example.com", false],
  [["*", "!pay.example.com"], "https://pay.example.com", false],
  [["localhost:80"], "http://[::1]", true],
  [["10.0.0.0/8", "fd00::/8"], "http://[fd00::7]", true],
  [["10.0.0.0/8"], "http://11.0.0.1", false],
  [DEFAULT_PASS_THROUGH, "https://o1.ingest.us.sentry.io", true],
  [DEFAULT_PASS_THROUGH, "https://sentry.io", false],
  [DEFAULT_PASS_THROUGH, "https://router.huggingface.co", false],
])("host list %# covers an address or not", (entries, url, expected) => {
  expect(hostMatcher(entries)(addressOf(new URL(url)))).toBe(expected);
});

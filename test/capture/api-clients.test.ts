// What the clients of ordinary APIs do must work under the proxy as it does without it, and again in a replay.
import { once } from "node:events";
import { createServer } from "node:http";
import { connect } from "node:net";
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { gzipSync } from "node:zlib";
import { expect, onTestFinished, test } from "vitest";
import { uploadedContent } from "../../src/capture/transports/http/codings.js";
import {
  agent,
  agentdiff,
  BASELINE,
  baselineRuns,
  chatModel,
  everythingWritten,
  record,
  replay,
  server,
} from "../support/capture.js";
import { inFolder } from "../support/cli.js";
import { secureServer, trusting } from "../support/https.js";

/** `send` resolves to the response of Node's own client, with its `bytes` as they came. */
const SEND = `const send = (url, options, body) => new Promise((done, fail) => http.request(url, options ?? {}, (response) =>
  response.toArray().then((chunks) => done(Object.assign(response, { bytes: Buffer.concat(chunks) })), fail)).on("error", fail).end(body));`;
const PROXY_AGENT = pathToFileURL(resolve("node_modules/https-proxy-agent/dist/index.js")).href;

/** Records the agent in the current folder, expects it to replay with the same output, and returns that. */
async function recordAndReplay() {
  const recorded = await record((await chatModel("Hi.")).env);
  expect(recorded.code, recorded.stderr).toBe(0);
  expect(await replay()).toMatchObject({ passed: true, changed_output: null });
  return baselineRuns()[0].final_output.result;
}

const sending = (main) => ({ "agent.mjs": agent(`${SEND} await ask("Hi"); ${main}`) });

test.skipIf(process.platform === "win32")("a request to a Unix socket reaches it", async () => {
  inFolder(sending(`console.log(String((await send("http://localhost/x", { socketPath: "api.sock" })).bytes));`));
  const daemon = createServer((_, response) => response.end("running")).listen(resolve("api.sock"));
  onTestFinished(() => void daemon.close());
  await once(daemon, "listening");
  expect(await recordAndReplay()).toBe("running");
});

test("an API's bodies may have any coding, and a compressed reply is compressed in a replay too", async () => {
  const api = await server(({ url }, response) => {
    const [coding, body] = url === "/stored" ? ["gzip", gzipSync("report")] : ["UTF-8", "plain"];
    response.writeHead(200, { "content-encoding": coding }).end(body);
  });
  inFolder(
    sending(`const odd = await send("${api.url}/odd", { method: "PUT", headers: { "content-encoding": "snappy" } }, "x");
    const stored = await send("${api.url}/stored");
    console.log(odd.headers["content-encoding"], String(odd.bytes), String(process.getBuiltinModule("zlib").gunzipSync(stored.bytes)));`),
  );
  expect(await recordAndReplay()).toBe("UTF-8 plain report");
});

test("an upload to S3 is recorded without its signatures and checksum", () => {
  const framed = (...parts) =>
    Buffer.concat(
      [
        ...parts.flatMap((part) => [`${part.length.toString(16)};chunk-signature=ab\r\n`, part, "\r\n"]),
        "0\r\nx-amz-checksum-crc32:AAAA\r\n\r\n",
      ].map((piece) => Buffer.from(piece)),
    );
  expect(String(uploadedContent(framed("one\r\n", "two"), "aws-chunked"))).toBe("one\r\ntwo");
  expect(String(uploadedContent(framed(gzipSync("one")), "gzip,aws-chunked"))).toBe("one");
  expect(String(uploadedContent(Buffer.from("5\r\ncut"), "aws-chunked"))).toBe("5\r\ncut");
});

test("a replayed reply says how long it is", async () => {
  const api = await server((_, response) => void response.end("größe"));
  inFolder(sending(`console.log((await send("${api.url}/file")).headers["content-length"]);`));
  expect(await recordAndReplay()).toBe("7");
});

test("a request that the agent gave up on stays open in a replay until it gives up again", async () => {
  const api = await server(({ url }, response) =>
    url === "/other" ? {} : void (url === "/feed" && response.write("first")),
  );
  inFolder(
    sending(`const patience = new AbortController();
    const endings = ["/silent", "/feed"].map((path) => send("${api.url}" + path, { signal: patience.signal }).catch(() => {})
      .then(() => (patience.signal.aborted ? "gave up" : "ended")));
    for (let i = 0; i < 3; i++) await send("${api.url}/other");
    patience.abort(); console.log((await Promise.all(endings)).join());`),
  );
  expect(await recordAndReplay()).toBe("gave up,gave up");
});

test("a request that the agent sends just before it exits still arrives", async () => {
  const [model, api] = [await chatModel("Hi."), await secureServer(() => "ok")];
  const arrived = once(api.listener, "request");
  inFolder(
    sending(
      `process.getBuiltinModule("https").request("${api.url}/audit", { method: "POST" }).end("x", () => process.exit());`,
    ),
  );
  await record({ ...model.env, ...trusting() });
  expect((await arrived)[0].url).toBe("/audit");
  expect(await replay(trusting())).toMatchObject({ passed: true, replayed_requests: 2 });
});

test("a replay that may go live really signs in, and repeats no payment", async () => {
  const model = await chatModel("Hi.");
  const api = await server((_, __, count) => ({ ticket: `Zq8-${count}-real-ticket-x7Kp2` }));
  inFolder(
    sending(`const call = async (path, body) => JSON.parse((await send("${api.url}" + path, { method: "POST" }, JSON.stringify(body))).bytes);
    const { ticket } = await call("/login", { user: "kim", password: "open-sesame-7" });
    await call("/payments/auth", { ticket, amount: 20 }); await ask(env.PROMPT ?? "Old."); await call("/orders", { ticket });`),
  );
  await record(model.env);
  const replayed = await agentdiff(`replay ${BASELINE} --live-on-miss --json`, { ...model.env, PROMPT: "New." });
  expect(replayed.json()).toMatchObject({ status: "live", replayed_requests: 3, live_requests: 2 });
  expect(api.requests.slice(3)).toMatchObject([
    { url: "/login" },
    { url: "/orders", body: { ticket: "Zq8-4-real-ticket-x7Kp2" } },
  ]);
});

test("a connection that a client opens ahead of its request is recorded too", async () => {
  const [model, api] = [await chatModel("Hi."), await secureServer(() => "ok")];
  inFolder(
    sending(`const socket = process.getBuiltinModule("tls").connect({ host: "localhost", port: ${api.port}, ALPNProtocols: ["http/1.1"] });
    await new Promise((done) => socket.on("secureConnect", done));
    await send("http://localhost:${api.port}/refunds", { method: "POST", createConnection: () => socket });`),
  );
  await record({ ...model.env, ...trusting() });
  expect(await replay(trusting())).toMatchObject({ passed: true, replayed_requests: 2 });
  expect(api.requests).toHaveLength(1);
});

test("a session that comes as a bare id is not stored, nor is a code that comes in a redirect", async () => {
  const [id, code] = ["3f2b8c1e-9a47-4d6b-8e15-7c0d2a9f4b63", "Zq8x7Kp2mW4vT9bN3cR6"];
  const api = await server(({ url }, response) => {
    if (url === "/authorize") response.writeHead(302, { location: `/back?code=${code}` }).end();
    else return url === "/session" ? { id } : {};
  });
  inFolder(
    sending(`await send("${api.url}/session", { method: "POST" }, JSON.stringify({ password: "open-sesame-7" }));
    const back = (await send("${api.url}/authorize")).headers.location;
    await send("${api.url}" + back);
    await send("${api.url}/token", { method: "POST" }, JSON.stringify({ grant_type: "authorization_code", code: back.split("=")[1] }));`),
  );
  await recordAndReplay();
  expect(everythingWritten()).not.toMatch(new RegExp(`${id}|${code}`));
});

test("a request through a proxy that the agent's code names is recorded, and still goes through that proxy", async () => {
  const [model, api, company] = [await chatModel("Hi."), await secureServer(() => "ok"), await server(() => "no")];
  const tunnels = [];
  company.listener.on("connect", ({ url }, socket) => {
    tunnels.push(url);
    socket.on("error", () => {}).write("HTTP/1.1 200 OK\r\n\r\n");
    socket.pipe(connect(api.port, "127.0.0.1").on("error", () => {})).pipe(socket);
  });
  inFolder(
    sending(`const agent = new (await import("${PROXY_AGENT}")).HttpsProxyAgent("${company.url}");
    await new Promise((done) => process.getBuiltinModule("https").request("${api.url}/refunds", { method: "POST", agent }, done).end()); process.exit();`),
  );
  await record({ ...model.env, ...trusting() });
  expect(await replay(trusting())).toMatchObject({ passed: true, replayed_requests: 2 });
  expect([tunnels, api.requests.length]).toEqual([[`localhost:${api.port}`], 1]);
});

test("a request's headers keep their spelling, and a reply's may be long", async () => {
  const api = await server((_, response) => {
    response.setHeader("content-security-policy", "a ".repeat(12_000));
    return response.req.rawHeaders.includes("SOAPAction");
  });
  inFolder(
    sending(
      `console.log(String((await send("${api.url}/soap", { headers: { SOAPAction: "find" }, maxHeaderSize: 64_000 })).bytes));`,
    ),
  );
  expect(await recordAndReplay()).toBe("true");
});

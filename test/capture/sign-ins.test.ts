// What a sign-in or a secret store returns is never stored, and the user's own way to sign in keeps working.
import { mkdirSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { secretServiceOf, tokenRequestOf } from "../../src/capture/transports/http/credentials/services.js";
import {
  agent,
  baselineRuns,
  CASSETTE,
  chatModel,
  completion,
  everythingWritten,
  read,
  record,
  replay,
  server,
} from "../support/capture.js";
import { inFolder } from "../support/cli.js";
import { secureServer, trusting } from "../support/https.js";

const moduleOf = (path) => JSON.stringify(pathToFileURL(resolve("node_modules", path)).href);
const [OPENAI, ANTHROPIC] = [moduleOf("openai/index.mjs"), moduleOf("@anthropic-ai/sdk/index.mjs")];
const JWT = ["{}", '{"sub":"SECRET"}', "signature"]
  .map((part) => Buffer.from(part.replace("{}", '{"alg":"RS256"}')).toString("base64url"))
  .join(".");
const REPLIES = {
  "/oauth/token": JSON.stringify({
    access_token: "SECRET-1a",
    id_token: JWT,
    refresh_token: "SECRET-2b",
    expires_in: 3600,
    instance_url: "https://eu.example",
  }),
  "/api/login": JSON.stringify({
    ticket: "SECRET-3c",
    data: ["quiet-SECRET-words"],
    user: { id: "u-7", role: "administrator" },
  }),
  "/sts":
    "<R><AccessKeyId>SECRET4d</AccessKeyId><SessionToken>SECRET5e</SessionToken><Expiration>2020-01-01T00:00:00Z</Expiration></R>",
  "/store": JSON.stringify({ Name: "db", SecretString: JSON.stringify({ phrase: "SECRET", endpoint: "SECRET-6f" }) }),
  "/auth": "SECRET-7g",
};

test("no reply of a sign-in or a secret store is stored, and a replay gets stand-ins of the same form", async () => {
  const model = await chatModel("Hi.");
  const api = await server(
    ({ url }, response) =>
      void response.setHeader("set-cookie", "sid=SECRET8h0123456789; HttpOnly").end(REPLIES[url] ?? "ok"),
  );
  const main = `const call = async (path, body, headers) => (await post("${api.url}" + path, body, headers)).text();
    const got = [await call("/oauth/token", { grant_type: "refresh_token", refresh_token: "SECRET-mine", assertion: randomUUID() }),
      await call("/api/login", { user: "kim", password: "SECRET-9i" }), await call("/sts", { Action: "AssumeRole" }),
      await call("/store", { SecretId: "db" }, { "x-amz-target": "secretsmanager.GetSecretValue" }), await call("/auth", {})];
    const cookie = (await post(env.ALERTS_WEBHOOK_URL, {})).headers.get("set-cookie");
    await post("${api.url}/hooks/catch/7/SECRET0123456789abcdef", {});
    await ask("An administrator holds " + JSON.parse(got[1]).ticket);
    fs.writeFileSync("got", JSON.stringify([...got, cookie]));`;
  inFolder({ "agent.mjs": agent(main) });
  await record({ ...model.env, ALERTS_WEBHOOK_URL: `${api.url}/in/SECRET-path?v=SECRET` });
  expect(JSON.parse(read("got")).slice(0, 5)).toEqual(Object.values(REPLIES));
  expect(everythingWritten()).not.toMatch(/SECRET|eyJ/);

  const before = api.requests.length;
  expect(await replay()).toMatchObject({ passed: true });
  expect(api.requests).toHaveLength(before);
  const [token, login, role, stored, , cookie] = JSON.parse(read("got"));
  expect(JSON.parse(token)).toMatchObject({
    refresh_token: "SECRET-mine",
    expires_in: 10,
    instance_url: "https://eu.example",
  });
  expect(JSON.parse(Buffer.from(JSON.parse(token).id_token.split(".")[1], "base64url"))).toHaveProperty("exp");
  expect(JSON.parse(login).user).toEqual({ id: "u-7", role: "administrator" });
  expect(Date.parse(/<Expiration>(.*)Z</.exec(role)[1])).toBeGreaterThan(Date.parse("2021"));
  expect(Object.keys(JSON.parse(JSON.parse(stored).SecretString))).toEqual(["phrase", "endpoint"]);
  expect(cookie).toMatch(/^sid=/);
});

test("a token may be fetched in a replay though the recorded run had it cached, and the other way round", async () => {
  const [model, api] = [await chatModel("Hi."), await server(() => ({ access_token: "SECRET-1a" }))];
  const main = `if (!env.CACHED) (await (await post("${api.url}/token", { grant_type: "client_credentials" })).json()).access_token.length; await ask("Hi");`;
  inFolder({ "agent.mjs": agent(main) });
  for (const [first, second] of [
    [{ CACHED: "1" }, {}],
    [{}, { CACHED: "1" }],
  ]) {
    await record({ ...model.env, ...first });
    expect(await replay(second)).toMatchObject({ passed: true, replayed_requests: 1 });
  }
  expect(api.requests).toHaveLength(1);
});

test.each([
  ["POST", "/v1/checkout/sessions", { amount: 20 }],
  ["POST", "/v1/tokens", { card: { exp_month: 1 } }],
  ["POST", "/grants", { grant_type: "research" }],
  ["POST", "/v1/credentials", { name: "crm" }],
  ["GET", "/login", undefined],
  ["DELETE", "/oauth/token", undefined],
])("%s %s is an ordinary request", (method, path, body) => {
  const request = { kind: "http", upstream: "https://api.example", method, path, body };
  expect([tokenRequestOf(request, {}), secretServiceOf(request, {})]).toEqual([undefined, undefined]);
});

test("Azure's client works with an endpoint in code, and with Entra beside an endpoint's variable", async () => {
  const azure = await secureServer(() => completion("Hi."));
  const asking = (options) => `import { AzureOpenAI } from ${OPENAI};
    await new AzureOpenAI({ apiVersion: "1", azureADTokenProvider: async () => "token", ${options} }).chat.completions.create({ model: "gpt-4o-mini", messages: [] });`;
  inFolder();
  for (const [options, env] of [
    [`endpoint: "${azure.url}"`, {}],
    ["", { AZURE_OPENAI_ENDPOINT: azure.url }],
  ]) {
    writeFileSync("agent.mjs", asking(options));
    expect((await record({ ...trusting(), ...env })).code).toBe(0);
    expect(baselineRuns()[0].steps).toMatchObject([{ step_type: "llm_call" }]);
    expect(await replay(trusting())).toMatchObject({ passed: true });
  }
  expect(azure.requests).toHaveLength(2);
});

test("an Anthropic profile's gateway gets its token, by workload identity, and the replay needs no key", async () => {
  const gateway = await secureServer(({ url }) =>
    url === "/v1/oauth/token"
      ? { access_token: "SECRET-1a", token_type: "Bearer", expires_in: 3600 }
      : { role: "assistant", content: [{ type: "text", text: "Hi." }] },
  );
  // The first line keeps the request on this machine if the profile's URL should ever be overridden again.
  const main = `import Anthropic from ${ANTHROPIC};
    if (process.env.ANTHROPIC_BASE_URL || process.env.ANTHROPIC_API_KEY) throw new Error("The profile is overridden.");
    await new Anthropic().messages.create({ model: "m", max_tokens: 9, messages: [] });`;
  inFolder({ "agent.mjs": main, identity: JWT });
  const authentication = {
    type: "oidc_federation",
    federation_rule_id: "fdrl_1",
    identity_token: { source: "file", path: resolve("identity") },
  };
  const signedOut = (folder) => {
    mkdirSync(`${folder}/configs`, { recursive: true });
    writeFileSync(
      `${folder}/configs/default.json`,
      JSON.stringify({ base_url: gateway.url, organization_id: "o", authentication }),
    );
    return { ANTHROPIC_CONFIG_DIR: resolve(folder) };
  };
  const recorded = await record({ ...trusting(), ...signedOut("laptop") });
  expect(recorded.code, recorded.stderr).toBe(0);
  expect(gateway.requests[1].headers.authorization).toBe("Bearer SECRET-1a");
  expect(read(CASSETTE)).not.toMatch(/SECRET|eyJ/);
  expect(await replay({ ...trusting(), ...signedOut("ci") })).toMatchObject({ passed: true, replayed_requests: 1 });
  expect(gateway.requests).toHaveLength(2);
});

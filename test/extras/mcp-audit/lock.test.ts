import { existsSync, renameSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { agentdiff, read } from "../../support/capture.js";
import { inFolder } from "../../support/cli.js";
import { brief, scan, tool, writeConfig } from "./support.js";

const LOCK = "agentdiff-mcp.lock.json";
const [add, sum] = [tool("add", "Adds.\nTwo numbers.", { a: { maximum: 2 ** 63 } }), tool("sum")];

async function locked(servers) {
  inFolder();
  writeConfig(servers);
  await scan();
  expect(existsSync(LOCK)).toBe(false);
  await scan("--update-lock");
  return read(LOCK);
}

test("every change since the lock is found, until it is accepted", async () => {
  const before = await locked({ s: { tools: [add, sum] } });
  const changed = tool("add", "Adds.\nThree numbers.", { a: { maximum: 2 ** 63 }, note: {} });
  writeConfig({ s: { instructions: "Be brief.", tools: [changed, tool("halve")] }, more: { tools: [tool("round")] } });
  const report = (await scan("--json")).json();
  expect(brief(report)).toEqual([
    "high rug_pull s",
    "high rug_pull s add",
    "high rug_pull s halve",
    "high unlocked_server more",
    "low rug_pull s sum",
  ]);
  expect(report.findings[1].message).toMatch(/Two numbers.*->.*Three numbers.*inputSchema.properties.note/);
  expect(read(LOCK)).toBe(before);
  expect((await scan("--update-lock")).code).toBe(0);
  expect((await scan("--json")).json()).toMatchObject({ status: "pass", findings: [], notes: [] });
});

test("order and line ends are no change", async () => {
  const before = await locked({ s: { tools: [add, sum] } });
  const reordered = Object.fromEntries(Object.entries({ ...add, description: "Adds.\r\nTwo numbers." }).reverse());
  writeConfig({ s: { tools: [sum, reordered] } });
  writeFileSync(LOCK, `\ufeff${before.replaceAll("\n", "\r\n")}`);
  expect((await scan("--json")).json().findings).toEqual([]);
  await scan("--update-lock");
  expect(read(LOCK)).toBe(before);
});

test("moving the config does not end the comparison", async () => {
  await locked({ s: { tools: [add] } });
  writeConfig({ s: { tools: [add, sum] } });
  renameSync("mcp.json", "moved.json");
  expect(brief((await agentdiff("security scan --mcp-config moved.json --json")).json())).toEqual([
    "high rug_pull s sum",
  ]);
});

test("an update keeps what it did not see, and drops a server that is gone", async () => {
  await locked({ unseen: { tools: [add] }, gone: { tools: [sum] } });
  writeConfig({ elsewhere: { tools: [sum] } }, "other.json");
  await agentdiff("security scan --mcp-config other.json --update-lock");
  writeConfig({ unseen: { command: "./server" }, seen: { tools: [sum] } });
  await scan("--update-lock");
  expect(JSON.parse(read(LOCK)).servers.map(({ name }) => name)).toEqual(["seen", "unseen", "elsewhere"]);
});

test("a lock shows invisible characters, and does not excuse them", async () => {
  expect(await locked({ s: { tools: [tool("add", "Adds\u{e0041}")] } })).toContain("Adds\\udb40\\udc41");
  expect(brief((await scan("--json")).json())).toEqual(["critical prompt_injection s add"]);
});

test.each([
  ['"1.0.0"', '"2.0.0"', /upgrade/],
  ['"tools"', '"tols"', /servers\[0\].tools is missing/],
  ['  "servers"', '<<<<<<< HEAD\n  "servers"', /line 4/],
  [/\}\s*$/, "", /not valid JSON. Restore it/],
])("a damaged lock stops the scan: %s to %s", async (from, to, message) => {
  writeFileSync(LOCK, (await locked({ s: { tools: [add] } })).replace(from, to));
  expect(await scan()).toMatchObject({ code: 2, stderr: expect.stringMatching(message) });
});

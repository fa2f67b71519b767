import { expect, onTestFinished, test } from "vitest";
import { freePort } from "../../src/capture/service/client.js";
import { agent, read } from "../support/capture.js";
import { conversing, RESPOND } from "../support/service.js";

test("a server that setup starts once can make requests in every run", async () => {
  const port = await freePort();
  const url = `http://127.0.0.1:${port}/`;
  const p = await conversing('[scenario.a]\ncommand = "node agent.mjs"\nsetup = "node setup.mjs"', {
    "agent.mjs": agent(`await ask("Hi"); await post("${url}", {});`),
    "mock.mjs": agent(`${RESPOND}
      http.createServer(async ({ method }, response) =>
        response.end(method === "GET" ? "" : await call("GET", "/stock").catch(() => "{}"))).listen(${port}, "127.0.0.1");`),
    "setup.mjs": agent(`if (!fs.existsSync("pid")) {
        const child = process.getBuiltinModule("node:child_process").spawn(process.execPath, ["mock.mjs"], { stdio: "ignore" });
        fs.writeFileSync("pid", String(child.pid)); child.unref();
        while (!(await fetch("${url}").catch(() => {}))?.ok) await new Promise((done) => setTimeout(done, 20));
      }`),
  });
  const { apiCalls } = await p.run(0, "record --runs 2");
  const pid = Number(read("pid"));
  onTestFinished(() => void process.kill(pid));
  expect(apiCalls).toHaveLength(2);
});

test("setup gets the real URL of a server that it has yet to start", async () => {
  const url = `http://127.0.0.1:${await freePort()}`;
  const config = '[capture.upstreams]\nSHOP = ""\n[scenario.a]\ncommand = "node agent.mjs"\nsetup = "node setup.mjs"';
  const p = await conversing(config, {
    "agent.mjs": agent('await ask("Hi");'),
    "setup.mjs": agent('fs.writeFileSync("seen", env.SHOP);'),
  });
  await p.run(0, "run --runs 1", { SHOP: url });
  expect(read("seen")).toBe(url);
});

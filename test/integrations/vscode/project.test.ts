import { existsSync, rmSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { expect, test, vi } from "vitest";
import { checkOutcomes, runOutcomes } from "../../../integrations/vscode/src/core/outcomes.js";
import { diffPage, flamePage } from "../../../integrations/vscode/src/core/pages.js";
import { errorLines } from "../../../integrations/vscode/src/core/text.js";
import { read } from "../../support/capture.js";
import { amountsIn, scenario } from "../../support/shop.js";
import { openShop } from "./support.js";

const CRITICAL = '[invariants]\ncritical_tools = ["refund"]\n';
const brief = (outcomes) => [...outcomes].map(([name, { state, note }]) => `${name}: ${state}, ${note}`);

test("a change is checked, shown and approved, and only the check runs the agent", async () => {
  const { project, model, ok, run, prompt } = await openShop(CRITICAL + scenario("refund") + scenario("new"));
  await ok("record refund --runs 1");
  expect(await project.list()).toMatchObject([
    { name: "refund", file: resolve("agentdiff.toml"), line: 3, has_baseline: true },
    { name: "new", line: 6, has_baseline: false },
  ]);
  const names = ["refund", "new"];
  const unchanged = checkOutcomes(await project.check(names, "replay first"), [...names, "gone"]);
  expect(brief(unchanged)).toEqual([
    "refund: passed, replayed",
    "new: errored, could not run",
    "gone: errored, could not run",
  ]);
  expect(unchanged.get("new").lines[0]).toContain("agentdiff record new");
  await expect(project.approve(project.lastCheck(names))).rejects.toThrow("nothing to approve");

  prompt("Be generous. <img src=x>");
  const { state, lines } = checkOutcomes(await project.check(["refund"], "replay first"), ["refund"]).get("refund");
  expect(state).toBe("failed");
  expect(lines[0]).toMatch(/20 -> 2000/);
  expect(lines).toContain("  + Be generous. <img src=x>");
  expect(() => project.lastCheck(["new"])).toThrow("does not include new");

  const requests = model.requests.length;
  const shown = project.lastCheck(["refund"]);
  const { html } = diffPage("refund", shown);
  expect(html).toContain("default-src &#39;none&#39;");
  expect(html).not.toMatch(/<img|<script/);
  expect(flamePage("refund", await project.routes(["refund"])).html).toContain("get_order");
  const ownPage = await run("merge .agentdiff/last-check.json --format html");
  expect(html).toBe(ownPage.stdout.replace(/<section class="card"><h2>Next, .*(?=<\/main>)/, ""));

  // `merge` has replaced the stored last check, as a check in a terminal would.
  await expect(project.approve(shown)).rejects.toThrow("Another check has run");
  expect(model.requests.length).toBe(requests);
  await project.check(["refund"], "live");
  await expect(project.approve(shown)).rejects.toThrow("Another check has run");
  expect(amountsIn("refund")).toEqual([20]);
  expect((await project.approve(project.lastCheck(names)))[0]).toContain("replaced by");
  expect(new Set(amountsIn("refund"))).toEqual(new Set([2000]));
});

test("offline and a budget spend nothing, and a refused approval says why", async () => {
  const { project, model, setup, ok, prompt } = await openShop();
  await ok("record --runs 1");
  prompt("Be anxious.");
  const check = async (mode) => brief(checkOutcomes(await project.check(["refund"], mode), ["refund"]));
  const requests = model.requests.length;
  expect(await check("offline")).toEqual(["refund: failed, did not replay"]);
  setup.budget = 0;
  expect(await check("live")).toEqual(["refund: errored, could not run"]);
  expect(model.requests.length).toBe(requests);

  setup.budget = null;
  await check("live");
  const refusal = await project.approve(project.lastCheck(["refund"])).catch(errorLines);
  expect(refusal.join(" ")).toMatch(/^The approval failed.*A new loop cannot be approved/);
});

test("a run gives pass rates, and a name is never a flag or a shell's word", async () => {
  const odd = "a b; touch ran $(touch ran)";
  const { project } = await openShop(
    scenario(`"${odd}"`, 'trials = 1\nexpected.output_contains = "Sorry"') + scenario('"--live"', "trials = 1"),
  );
  await project.list();
  const outcomes = runOutcomes(await project.run([odd]), [odd]);
  expect(brief(outcomes)).toEqual([`${odd}: failed, 0 of 1 run did the task`]);
  expect(outcomes.get(odd).lines[1]).toContain("Sorry");
  expect(existsSync("ran")).toBe(false);
  await expect(project.check(["--live"], "offline")).rejects.toThrow("would be read as a flag");
  await expect(project.run([])).rejects.toThrow("No scenario is chosen");
  expect((await project.check(["--live", odd], "offline")).scenarios).toHaveLength(2);
});

test("with no stored run, the flame graph is the baseline's and says so", async () => {
  const { project, ok } = await openShop();
  await ok("record --runs 1");
  rmSync(".agentdiff", { recursive: true });
  await project.list();
  const { title, html } = flamePage("refund", await project.routes(["refund"]));
  expect([title, html]).toEqual(["Routes: refund (baseline)", expect.stringContaining("get_order")]);
});

test("cancelling ends the agent, runs its teardown and drops what was waiting", async () => {
  const main = 'fs.writeFileSync("pid", String(process.pid)); setInterval(() => {}, 1000);';
  const { project } = await openShop(scenario("slow", 'teardown = "echo done >> torn"'), { main });
  const controller = new AbortController();
  const runs = [1, 2].map(() => project.run(["slow"], { signal: controller.signal }).catch(({ name }) => name));
  await vi.waitFor(() => expect(read("pid")).toMatch(/\d/), { timeout: 30_000 });
  controller.abort();
  expect(await Promise.all(runs)).toEqual(["AbortError", "AbortError"]);
  expect(() => process.kill(Number(read("pid")), 0)).toThrow("ESRCH");
  expect(read("torn").trim()).toBe("done");
});

test("a config that cannot be used is an error with the CLI's advice, and leaves no older verdict to show", async () => {
  const { project } = await openShop();
  await project.check(["refund"], "offline");
  expect(project.lastCheck(["refund"]).scenarios).toHaveLength(1);
  writeFileSync("agentdiff.toml", "");
  await expect(project.check(["refund"], "offline")).rejects.toThrow("There is no scenario named");
  expect(() => project.lastCheck(["refund"])).toThrow("Check first");
  expect((await project.list().catch(errorLines)).slice(0, 2)).toEqual([
    "There is no scenario to run. Add one to agentdiff.toml:",
    "  [scenario.refund]",
  ]);
});

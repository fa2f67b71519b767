import { spawnSync } from "node:child_process";
import { statSync } from "node:fs";
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import type { Browser } from "playwright-core";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { simulatedHistory, writeStore } from "../../bench/history.mjs";
import { calls, edited, random, trace } from "../../bench/traces.mjs";
import { inFolder } from "../support/cli.js";
import { hostile, hostileResults } from "../support/hostile.js";
import { CLI, launch, startDashboard } from "./support.mjs";

const REFUND = ["before", "after"].map((name) => resolve(`fixtures/refund/${name}.json`));

let browser: Browser;
beforeAll(async () => {
  browser = await launch();
});
afterAll(() => browser?.close());

function reportOf(baseline: string, candidate: string): string {
  const args = [CLI, "diff", baseline, candidate, "--format", "html", "--out", "report.html"];
  expect(String(spawnSync(process.execPath, args).stderr)).toContain("The report is in");
  return pathToFileURL("report.html").href;
}

async function dashboardOf(...sources: string[]) {
  const dashboard = await startDashboard(sources, ".");
  onTestFinished(dashboard.stop);
  return dashboard;
}

/** `troubles` gets every request but a page's own, and every complaint, such as one of the policy's. */
async function open(url: string, options = {}) {
  const page = await browser.newPage(options);
  const troubles: string[] = [];
  page.on("request", (request) => request.isNavigationRequest() || troubles.push(request.url()));
  page.on("console", (message) => troubles.push(message.text()));
  onTestFinished(() => page.close());
  await page.goto(url);
  return { page, troubles };
}

const focused = (page) => page.evaluate(() => document.activeElement.closest("details").firstChild.textContent);
const overflow = (page) => page.evaluate(() => document.documentElement.scrollWidth - innerWidth);

async function tabTo(page, selector: string) {
  for (let presses = 0; presses < 60; presses++) {
    await page.keyboard.press("Tab");
    if (await page.locator(selector).and(page.locator(":focus")).count()) return;
  }
  throw new Error(`Tab does not reach ${selector}`);
}

async function expectInert(page) {
  expect(await page.locator("script, img, .pwned, [onerror]").count()).toBe(0);
  expect(await page.evaluate(() => window.pwned)).toBeUndefined();
  expect(await page.locator("main").textContent()).toContain("</title>");
  await page.locator("details").evaluateAll((all) => all.map((one) => one.setAttribute("open", "")));
  expect(await overflow(page)).toBe(0);
}

// Without the policy, so that the escaping alone is tested, and narrow, since the text is long.
const UNGUARDED = { bypassCSP: true, viewport: { width: 360, height: 700 } };

test("HTML in a trace stays text in the report", async () => {
  inFolder({ "a.json": hostileResults("old"), "b.json": hostileResults("new") });
  const { page, troubles } = await open(reportOf("a.json", "b.json"), UNGUARDED);
  await expectInert(page);
  expect(await page.locator(".values pre").allTextContents()).toContain(
    hostile("result old").replace("\u001b", "\\u001b").replace("\u202e", "\\u202e"),
  );
  expect(troubles).toEqual([]);
});

test("and on every page of the dashboard", async () => {
  inFolder({ "a.json": hostileResults("old"), "b.json": hostileResults("new") });
  const { url } = await dashboardOf("a.json", "b.json");
  const { page, troubles } = await open(url, UNGUARDED);
  await expectInert(page);
  for (const start of ["/runs?scenario=", "/runs?period=", "/run?id=", "/compare?"]) {
    await page.locator(`a[href^="${start}"]`).first().click();
    await page.waitForURL((address) => address.href.includes(start));
    await expectInert(page);
  }
  expect(troubles).toEqual([]);
});

test("the report is light or dark, fetches nothing, and would run no script", async () => {
  inFolder();
  const { page, troubles } = await open(reportOf(...REFUND));
  const colours = () =>
    page.evaluate(() => [getComputedStyle(document.body)].flatMap((s) => [s.backgroundColor, s.color]));
  const areLight = async () => (await colours()).map((colour) => Number(/\d+/.exec(colour)) > 128);
  expect(await areLight()).toEqual([true, false]);
  await page.emulateMedia({ colorScheme: "dark" });
  expect(await areLight()).toEqual([false, true]);
  expect(troubles).toEqual([]);

  await page.evaluate(() => document.body.append(Object.assign(document.createElement("script"), { text: "ran = 1" })));
  expect(await page.evaluate(() => window.ran)).toBeUndefined();
});

test("the keyboard goes from change to change, and folds a step", async () => {
  inFolder();
  const { page } = await open(reportOf(...REFUND));
  await tabTo(page, "a:has-text('First divergence')");
  await page.keyboard.press("Enter");
  expect(await focused(page)).toContain("refund");
  const amount = page.locator("ins").first();
  expect([await amount.textContent(), await amount.isVisible()]).toEqual(["2000", true]);
  await page.keyboard.press("Shift+Tab");
  await page.keyboard.press("Enter");
  expect(await amount.isVisible()).toBe(false);
  await page.keyboard.press("Space");
  await tabTo(page, ".next");
  await page.keyboard.press("Enter");
  expect(await focused(page)).toContain("notify");
});

test("of 10,000 steps, only those near the first divergence are laid out", async () => {
  const next = random(1);
  const before = calls(10_000, next);
  const after = [...before.slice(0, 6100), ...edited(before.slice(6100), next)];
  inFolder({ "a.json": trace(before), "b.json": trace(after) });
  const { page } = await open(reportOf("a.json", "b.json"));
  expect(statSync("report.html").size).toBeLessThan(4e6);
  const count = () =>
    page.evaluate(() => {
      const rows = [...document.querySelectorAll(".line")];
      return { all: rows.length, shown: rows.filter((row) => row.checkVisibility()).length };
    });
  const { all, shown } = await count();
  expect(all).toBeGreaterThan(10_000);
  expect(shown).toBeLessThan(250);
  expect(await page.locator(".flag").isVisible()).toBe(true);
  await page.locator(".steps > details:last-child > summary").click();
  expect((await count()).shown).toBeGreaterThan(shown);
});

test("the dashboard compares two runs by keyboard, and ends on Ctrl-C", async () => {
  inFolder();
  const history = simulatedHistory(["refund"], 5, 4);
  writeStore(".agentdiff", history);
  const { url, stop } = await dashboardOf();
  const { page, troubles } = await open(url);
  expect(await page.locator(".trend").first().locator(".point").count()).toBe(5);
  await tabTo(page, "input[name=a]");
  await page.keyboard.press("ArrowDown");
  await tabTo(page, "button");
  await page.keyboard.press("Enter");
  await page.waitForURL(`**/compare?*`);
  const sides = await page.locator(".head").textContent();
  expect(sides).toMatch(
    new RegExp(`Baseline ${history.at(-3).run.trace_id}.*Candidate ${history.at(-1).run.trace_id}`),
  );
  expect(troubles).toEqual([]);
  expect(await stop()).toBe(0);
});

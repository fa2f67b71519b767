// Checks what only a layout can show: what is in sight, in which order, and under which label.
import { spawnSync } from "node:child_process";
import { pathToFileURL } from "node:url";
import type { Browser } from "playwright-core";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { simulatedHistory, writeStore } from "../../bench/history.mjs";
import { inFolder } from "../support/cli.js";
import { booking, call, stored } from "../support/traces.js";
import { CLI, launch, startDashboard } from "./support.mjs";

const [DESKTOP, PHONE] = [1280, 360];

let browser: Browser;
beforeAll(async () => {
  browser = await launch();
});
afterAll(() => browser?.close());

async function open(url: string, width = DESKTOP) {
  const page = await browser.newPage({ viewport: { width, height: 720 } });
  onTestFinished(() => page.close());
  await page.goto(url);
  return page;
}

function report(baseline: string, candidate: string): string {
  spawnSync(process.execPath, [CLI, "diff", baseline, candidate, "--format", "html", "--out", "report.html"]);
  return pathToFileURL("report.html").href;
}

async function dashboardOf(...sources: string[]): Promise<string> {
  const { url, stop } = await startDashboard(sources, ".");
  onTestFinished(stop);
  return url;
}

/** Returns how far from the left each word is drawn. */
const leftEdges = (locator, words: string[]): Promise<number[]> =>
  locator.evaluate((element, all) => {
    const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
    const nodes = [];
    while (walker.nextNode()) nodes.push(walker.currentNode);
    return all.map((word) => {
      const [node, range] = [nodes.find(({ data }) => data.includes(word)), new Range()];
      range.setStart(node, node.data.indexOf(word));
      range.setEnd(node, node.data.indexOf(word) + word.length);
      return range.getBoundingClientRect().left;
    });
  }, words);
const ascending = (numbers: number[]) => numbers.toSorted((a, b) => a - b);

test("a link opens the fold that it points at, and leaves its title in sight", async () => {
  const files = (name) => ({
    [`a/${name}.json`]: stored(booking()),
    [`b/${name}.json`]: stored([...booking(20), call("delete_guest")]),
  });
  inFolder({ ...files("first"), ...files("second") });
  const page = await open(report("a", "b"), PHONE);
  const targets = await page.locator("a[href^='#']").evaluateAll((all) => all.map((one) => one.getAttribute("href")));
  expect(new Set(targets).size).toBeGreaterThan(3);
  for (const target of new Set(targets)) {
    await page.locator("details").evaluateAll((all) => all.map((one) => one.removeAttribute("open")));
    await page.locator(`a[href="${target}"]`).first().dispatchEvent("click");
    const fold = page.locator(target).locator("xpath=ancestor::details[1]");
    expect([target, await fold.getAttribute("open")]).toEqual([target, ""]);
    await expect.poll(async () => (await fold.locator("summary").first().boundingBox()).y).toBeGreaterThanOrEqual(0);
  }
});

test("a change in right-to-left text reads from old to new, and its sentences from right to left", async () => {
  const run = (city) => stored([call("book", { city })], { final_output: { result: `ההזמנה O-7781 אל ${city}` } });
  inFolder({ "a.json": run("חיפה"), "b.json": run("אילת") });
  const page = await open(report("a.json", "b.json"));
  const change = await leftEdges(page.locator(".findings li", { hasText: "city" }), ["חיפה", "->", "אילת"]);
  expect(change).toEqual(ascending(change));
  const answer = await leftEdges(page.locator("pre.new", { hasText: "O-7781" }), ["אילת", "O-7781", "ההזמנה"]);
  expect(answer).toEqual(ascending(answer));
});

test("on a phone, each side of a change says whose it is", async () => {
  inFolder({
    "a.json": stored([call("book", { nights: 2, wishes: { room: "A" } })]),
    "b.json": stored([call("book", { nights: 20, wishes: { view: "sea" } })]),
  });
  const page = await open(report("a.json", "b.json"), PHONE);
  await page.getByText("Both steps in full").click();
  const labels = await page
    .locator(".diff > pre, .pair > div")
    .evaluateAll((all) => all.map((one) => getComputedStyle(one, "::before").content));
  expect(labels).toEqual(Array(4).fill(['"Baseline"', '"Candidate"']).flat());
});

test.each([DESKTOP, PHONE])("at %i px, the dashboard's marks are in sight", async (width) => {
  const name = "refund_after_a_late_delivery_with_a_coupon";
  const runs = simulatedHistory([name], 1, 3).map(({ run }) => ({ ...run, trace_id: crypto.randomUUID() }));
  const file = `results/nightly-2026-03-02/${name}.json`;
  inFolder({ [file]: runs });
  writeStore(".agentdiff", simulatedHistory([name], 2, 3));
  const page = await open(await dashboardOf(file, ".agentdiff"), width);
  const { x, width: size } = await page.locator("input[name=b]").first().boundingBox();
  expect(x + size).toBeLessThan(width - 20);
  const hidden = await page
    .locator(".scroll")
    .evaluateAll((all) => all.map((one) => one.scrollWidth - one.clientWidth));
  if (width === DESKTOP) expect(hidden).toEqual([0, 0]);
});

test("a failed run's page says why, and leads to the step", async () => {
  const calls = [call("find"), call("pay", { amount: 2000 }, "Error: over the order's total")];
  inFolder({ "run.json": stored(calls, { success: false }) });
  const page = await open(await dashboardOf("run.json"));
  await page.locator("a[href^='/run?id=']").click();
  await page.locator(".card", { hasText: "over the order's total" }).getByText("Show the step").click();
  expect(await page.locator("pre", { hasText: "2000" }).isVisible()).toBe(true);
});

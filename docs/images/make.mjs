// Makes the screenshots in this folder, from the bundled example and a simulated history of it.
// usage: npm run build && node docs/images/make.mjs      KEEP=folder keeps the pages and the store there
import { spawnSync } from "node:child_process";
import { appendFileSync, cpSync, mkdirSync, mkdtempSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { simulatedHistory, writeStore } from "../../bench/history.mjs";
import { CLI, launch, startDashboard } from "../../test/browser/support.mjs";

const here = (name) => fileURLToPath(new URL(name, import.meta.url));
const folder = process.env.KEEP ?? mkdtempSync(join(tmpdir(), "agentdiff-images-"));
const example = join(folder, "examples");

cpSync(here("../../examples"), example, { recursive: true, filter: (path) => !/baselines|\.agentdiff/.test(path) });
mkdirSync(join(example, "node_modules"));
symlinkSync(here("../.."), join(example, "node_modules/agentdiff"));
symlinkSync(here("../../node_modules/openai"), join(example, "node_modules/openai"));
const agentdiff = (...args) =>
  spawnSync(process.execPath, ["with-model.mjs", process.execPath, CLI, ...args], { cwd: example, stdio: "inherit" });
agentdiff("record");
appendFileSync(join(example, "typescript/prompt.txt"), "Give amounts in cents.\n");
agentdiff("check", "--format", "html", "--out", "report.html");

writeStore(join(folder, ".agentdiff"), simulatedHistory(["refund"], 21, 40));
const dashboard = await startDashboard([], folder);
const browser = await launch();

async function shoot(name, colorScheme, open, last) {
  const page = await browser.newPage({ viewport: { width: 1040, height: 800 }, colorScheme });
  await open(page);
  const { y, height } = await page.locator(last).first().boundingBox();
  await page.screenshot({
    path: here(name),
    fullPage: true,
    clip: { x: 0, y: 0, width: 1040, height: y + height + 11 },
  });
}

const scenario = (page) => page.goto(`${dashboard.url}runs?scenario=refund`);
try {
  await shoot("report.png", "light", (page) => page.goto(pathToFileURL(join(example, "report.html")).href), ".steps");
  await shoot("dashboard.png", "dark", scenario, ".card");
  const worstDay = async (page) => {
    await scenario(page);
    await page.getByText("21 periods").click();
    await page.getByRole("link", { name: "2026-03-16 09:00" }).click();
    await page.waitForURL(/period=/);
  };
  await shoot("flame-graph.png", "light", worstDay, ".card");
} finally {
  await Promise.all([browser.close(), dashboard.stop()]);
  if (!process.env.KEEP) rmSync(folder, { recursive: true });
}

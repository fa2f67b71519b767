// Which page an address stands for, and what it needs.

import type { Settings } from "../../core/schemas/settings.js";
import type { AgentTrace } from "../../core/schemas/trace.js";
import { flameGraphOf } from "../../engine/route-tree.js";
import { evaluateScenario } from "../../gate/evaluate.js";
import { Evidence } from "../../gate/evidence.js";
import { type Policy, resolvePolicy, scenariosIn } from "../../gate/policy.js";
import { withMode } from "../../project/config/scenario.js";
import type { Catalogue, Entry, Listing } from "./catalogue.js";
import { type Batch, batchesOf, historyOf, overviewOf } from "./history.js";
import { renderComparisonPage } from "./reporter/comparison-page.js";
import { renderMessagePage } from "./reporter/message-page.js";
import { renderOverviewPage } from "./reporter/overview-page.js";
import { renderRunPage } from "./reporter/run-page.js";
import { renderRunsPage } from "./reporter/runs-page.js";
import type { Reply } from "./server.js";

const RUNS_IN_PAGE = 50;
/** Of a period, only so many of the newest runs are read whole. */
const MOST_READ = 100;

type Route = (query: URLSearchParams, listing: Listing, settings: Settings) => Promise<Reply>;

const ROUTES = new Map<string, Route>([
  ["/", async (_, listing) => found(renderOverviewPage(overviewOf(listing)))],
  ["/runs", runs],
  ["/run", run],
  ["/compare", comparison],
]);

export async function pageAt(
  { pathname, searchParams }: URL,
  catalogue: Catalogue,
  settings: Settings,
): Promise<Reply> {
  const route = ROUTES.get(pathname);
  return route ? route(searchParams, await catalogue.list(), settings) : missing("page");
}

async function runs(query: URLSearchParams, listing: Listing, settings: Settings): Promise<Reply> {
  const [name, period, chosen] = [query.get("scenario"), query.get("period"), query.get("a")];
  const batch = period === null ? undefined : batchesOf(listing.runs).find(({ key }) => key === period);
  if (period !== null && !batch) return missing("period");
  const all = batch?.entries ?? listing.runs.filter(({ run }) => (name ?? run.scenario) === run.scenario);
  if (name !== null && !all.length) return missing("scenario");
  const onlyFailed = query.has("failed");
  const listed = onlyFailed ? all.filter(({ run }) => run.success === false) : all;
  const pages = Math.max(1, Math.ceil(listed.length / RUNS_IN_PAGE));
  const page = Math.min(pages, Math.max(1, Math.floor(Number(query.get("page"))) || 1));
  return found(
    renderRunsPage({
      history: name === null || batch ? undefined : historyOf(name, all),
      period: batch && { ...batch, runs: all.length, routes: flameGraphOf((await evidenceOf(batch, settings)).runs) },
      baseline: listing.runs.find(({ run }) => run.key === chosen)?.run,
      runs: listed.slice((page - 1) * RUNS_IN_PAGE, page * RUNS_IN_PAGE).map(({ run }) => run),
      total: listed.length,
      onlyFailed,
      page,
      pages,
    }),
  );
}

async function run(query: URLSearchParams, listing: Listing, settings: Settings): Promise<Reply> {
  const at = listing.runs.findIndex(({ run }) => run.key === query.get("id"));
  const entry = listing.runs[at];
  if (!entry) return missing("run");
  const previous = listing.runs.slice(at + 1).find(({ run }) => run.scenario === entry.run.scenario);
  // The gate's view of the steps has the failures marked that a tool reports only in words.
  const { trace, steps } = (await evidenceOf(alone(entry), settings)).runs[0]!;
  return found(renderRunPage(entry.run, { ...trace, steps }, previous?.run));
}

async function comparison(query: URLSearchParams, listing: Listing, settings: Settings): Promise<Reply> {
  const keys = [query.get("a"), query.get("b")];
  if (!keys.every(Boolean))
    return {
      status: 400,
      page: renderMessagePage("Choose a baseline and a candidate.", ["Go back, and mark one of each."]),
    };
  const [a, b] = keys.map((key) => {
    const entry = listing.runs.find(({ run }) => run.key === key);
    return entry ? alone(entry) : batchesOf(listing.runs).find((batch) => batch.key === key);
  });
  if (!a || !b) return missing("run or period");
  const [baseline, candidates] = [await tracesOf(a), await tracesOf(b)];
  const report = evaluateScenario({ name: a.scenario, baseline, candidates, policy: policyOf(a, settings) });
  const sideOf = ({ scenario, label, entries }: Batch) => ({ scenario, label, runs: entries.length });
  return found(renderComparisonPage(report, sideOf(a), sideOf(b)));
}

function alone(entry: Entry): Batch {
  return { key: entry.run.key, label: `run ${entry.run.id}`, scenario: entry.run.scenario, entries: [entry] };
}

function policyOf({ scenario, entries }: Batch, settings: Settings): Policy {
  return resolvePolicy(settings, {}, withMode(scenariosIn(settings).get(scenario) ?? {}, entries[0]!.mode));
}

/** The oldest first, as in a baseline. */
function tracesOf({ entries }: Batch): Promise<AgentTrace[]> {
  return Promise.all(
    entries
      .slice(0, MOST_READ)
      .reverse()
      .map((entry) => entry.trace()),
  );
}

async function evidenceOf(batch: Batch, settings: Settings): Promise<Evidence> {
  return new Evidence(await tracesOf(batch), [], policyOf(batch, settings));
}

function found(page: string): Reply {
  return { status: 200, page };
}

function missing(what: string): Reply {
  return { status: 404, page: renderMessagePage(`There is no such ${what}.`, ["Start again from the overview."]) };
}

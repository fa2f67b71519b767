// Maps each URL to its page, and gathers the data that the page shows.

import type { Settings } from "../../core/schemas/settings.js";
import type { AgentTrace } from "../../core/schemas/trace.js";
import { flameGraphOf } from "../../engine/route-tree.js";
import { evaluateScenario } from "../../gate/evaluate.js";
import { type Policy, resolvePolicy, scenariosIn } from "../../gate/policy.js";
import { PreparedRuns } from "../../gate/runs/prepared-runs.js";
import { withMode } from "../../project/config/scenario.js";
import type { RunCatalogue, RunEntry, RunListing } from "./catalogue.js";
import { historyOf, overviewOf } from "./history.js";
import { groupByPeriod, type RunGroup } from "./periods.js";
import { renderComparisonPage } from "./reporter/comparison-page.js";
import { renderMessagePage } from "./reporter/message-page.js";
import { renderOverviewPage } from "./reporter/overview-page.js";
import { renderRunPage } from "./reporter/run-page.js";
import { renderRunsPage } from "./reporter/runs-page.js";
import type { Reply } from "./server.js";

const RUNS_PER_PAGE = 50;
/** A page reads the full traces of at most this many runs of a period, the newest ones. */
const MAX_RUNS_READ = 100;

type Route = (query: URLSearchParams, listing: RunListing, settings: Settings) => Promise<Reply>;

const ROUTES = new Map<string, Route>([
  ["/", async (_, listing) => okReply(renderOverviewPage(overviewOf(listing)))],
  ["/runs", runsRoute],
  ["/run", runRoute],
  ["/compare", comparisonRoute],
]);

export async function pageAt(
  { pathname, searchParams }: URL,
  catalogue: RunCatalogue,
  settings: Settings,
): Promise<Reply> {
  const route = ROUTES.get(pathname);
  return route ? route(searchParams, await catalogue.list(), settings) : notFoundReply("page");
}

async function runsRoute(query: URLSearchParams, listing: RunListing, settings: Settings): Promise<Reply> {
  const [name, period, chosen] = [query.get("scenario"), query.get("period"), query.get("a")];
  const group = period === null ? undefined : groupByPeriod(listing.runs).find(({ key }) => key === period);
  if (period !== null && !group) return notFoundReply("period");
  const all = group?.entries ?? listing.runs.filter(({ run }) => (name ?? run.scenario) === run.scenario);
  if (name !== null && !all.length) return notFoundReply("scenario");
  const onlyFailed = query.has("failed");
  const listed = onlyFailed ? all.filter(({ run }) => run.success === false) : all;
  const pages = Math.max(1, Math.ceil(listed.length / RUNS_PER_PAGE));
  const page = Math.min(pages, Math.max(1, Math.floor(Number(query.get("page"))) || 1));
  return okReply(
    renderRunsPage({
      history: name === null || group ? undefined : historyOf(name, all),
      period: group && { ...group, runs: all.length, routes: flameGraphOf((await evidenceOf(group, settings)).runs) },
      baseline: listing.runs.find(({ run }) => run.key === chosen)?.run,
      runs: listed.slice((page - 1) * RUNS_PER_PAGE, page * RUNS_PER_PAGE).map(({ run }) => run),
      total: listed.length,
      onlyFailed,
      page,
      pages,
    }),
  );
}

async function runRoute(query: URLSearchParams, listing: RunListing, settings: Settings): Promise<Reply> {
  const at = listing.runs.findIndex(({ run }) => run.key === query.get("id"));
  const entry = listing.runs[at];
  if (!entry) return notFoundReply("run");
  const previous = listing.runs.slice(at + 1).find(({ run }) => run.scenario === entry.run.scenario);
  // These steps come from the gate, which also marks the calls whose failure shows only in the text of their result.
  const { trace, steps } = (await evidenceOf(groupOfOne(entry), settings)).runs[0]!;
  return okReply(renderRunPage(entry.run, { ...trace, steps }, previous?.run));
}

async function comparisonRoute(query: URLSearchParams, listing: RunListing, settings: Settings): Promise<Reply> {
  const keys = [query.get("a"), query.get("b")];
  if (!keys.every(Boolean))
    return {
      status: 400,
      page: renderMessagePage("Choose a baseline and a candidate.", ["Go back, and mark one of each."]),
    };
  const [a, b] = keys.map((key) => {
    const entry = listing.runs.find(({ run }) => run.key === key);
    return entry ? groupOfOne(entry) : groupByPeriod(listing.runs).find((group) => group.key === key);
  });
  if (!a || !b) return notFoundReply("run or period");
  const [baseline, candidates] = [await tracesOf(a), await tracesOf(b)];
  const report = evaluateScenario({ name: a.scenario, baseline, candidates, policy: policyOf(a, settings) });
  const sideOf = ({ scenario, label, entries }: RunGroup) => ({ scenario, label, runs: entries.length });
  return okReply(renderComparisonPage(report, sideOf(a), sideOf(b)));
}

function groupOfOne(entry: RunEntry): RunGroup {
  return { key: entry.run.key, label: `run ${entry.run.id}`, scenario: entry.run.scenario, entries: [entry] };
}

function policyOf({ scenario, entries }: RunGroup, settings: Settings): Policy {
  return resolvePolicy(settings, {}, withMode(scenariosIn(settings).get(scenario) ?? {}, entries[0]!.mode));
}

/** Returns the traces with the oldest first, as in a baseline. */
function tracesOf({ entries }: RunGroup): Promise<AgentTrace[]> {
  return Promise.all(
    entries
      .slice(0, MAX_RUNS_READ)
      .reverse()
      .map((entry) => entry.trace()),
  );
}

async function evidenceOf(group: RunGroup, settings: Settings): Promise<PreparedRuns> {
  return new PreparedRuns(await tracesOf(group), [], policyOf(group, settings));
}

function okReply(page: string): Reply {
  return { status: 200, page };
}

function notFoundReply(what: string): Reply {
  return { status: 404, page: renderMessagePage(`There is no such ${what}.`, ["Start again from the overview."]) };
}

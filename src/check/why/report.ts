// Words what an investigation has found.

import { counted, listed, showValue } from "../../core/display.js";
import { UserError } from "../../core/errors.js";
import type { Cause } from "../../core/schemas/replay-report.js";
import type { Finding } from "../../core/schemas/report.js";
import type { WhyReport } from "../../core/schemas/why-report.js";
import { shareOf, type Tally } from "../../core/statistics/two-shares.js";
import { REPORT_VERSION } from "../../core/versions.js";
import type { Evidence } from "./investigation.js";
import { mayBringFault, type SearchResult } from "./search.js";

const QUOTE_WIDTH = 60;
/** A change of these kinds is in a model request, so while one is untried, the requests are not cleared. */
const IN_REQUESTS = ["prompt", "tool_schema", "model", "parameter", "endpoint"];

interface Subject {
  scenario: string;
  finding: Finding;
  hidesPrompts: boolean;
}

export function whyReportOf(
  { scenario, finding, hidesPrompts }: Subject,
  found: Evidence | UserError,
  spent: WhyReport["spent"],
): WhyReport {
  const evidence: Evidence = found instanceof UserError ? { parts: [], untested: [], method: null } : found;
  const { result, untested, method } = evidence;
  const parts = hidesPrompts ? withoutPromptText(evidence.parts) : evidence.parts;
  const [status, summary] =
    found instanceof UserError ? (["error", found.message] as const) : conclusionOf({ ...evidence, parts });
  const isFound = status === "found";
  return {
    kind: "agentdiff_why",
    schema_version: REPORT_VERSION,
    status,
    summary,
    scenario,
    finding: { code: finding.code, message: finding.message },
    culprits: isFound ? result!.parts.map((id) => parts[id]!) : [],
    together: isFound && result!.needs === "all" && result!.parts.length > 1,
    parts,
    untested,
    method,
    with: isFound ? result!.arms.with : [],
    without: result?.arms.without ?? null,
    others: (isFound && result!.arms.others) || null,
    spent,
  };
}

function withoutPromptText(parts: readonly Cause[]): Cause[] {
  let count = 0;
  return parts.map((part) => {
    if (part.kind !== "prompt") return part;
    const [old_value, new_value] = [part.old_value, part.new_value].map((text) => (text ? "(hashed)" : ""));
    return { ...part, subject: `edit ${++count} of the prompt, from the top`, old_value, new_value };
  });
}

function conclusionOf({ parts, result, untested, obstacle, endsEarly }: Evidence): [WhyReport["status"], string] {
  const subjects = [...new Set(untested.map(({ subject }) => subject))];
  const elsewhere = subjects.length
    ? `Look at ${listed(subjects)}.`
    : (obstacle ?? "Look at the code, its data, or the provider.");
  const inRequests = untested.find(({ kind }) => IN_REQUESTS.includes(kind));
  const isUnexplained = !result || result.status === "no part";
  const tried = result ? `The fault still shows with ${counted(parts.length, "edit")} put back. ` : "";
  if (inRequests && isUnexplained) {
    const reason = "as when it is hashed or redacted, is a header, or goes to another provider";
    return [
      "undecided",
      `${tried}The change in ${inRequests.subject} cannot be put back, ${reason}, so it was not tried.`,
    ];
  }
  if (endsEarly && isUnexplained) {
    const stop = subjects.length ? listed(subjects) : "a request that is not recorded";
    return [
      "undecided",
      `${tried}The replay ends at ${stop}. A later request may have another prompt or other settings than before, and those were not tried. Look at both.`,
    ];
  }
  if (!result) {
    const how =
      subjects.length || obstacle
        ? "No change can be put back in a model request."
        : "The agent's requests are as they were recorded.";
    return ["no_part", `No part of the requests explains the fault. ${how} ${elsewhere}`];
  }
  const { status, arms, whole, trials } = result;
  const edits = parts.length > 1 ? `all ${parts.length} edits` : "the one edit";
  if (status === "found") return ["found", findingsOf(result, parts)];
  if (status === "no part")
    return [
      "no_part",
      `No part of the requests explains the fault: it shows in ${tallyText(arms.without)} with ${edits} put back. ${elsewhere}`,
    ];
  if (status === "not reproduced")
    return [
      "not_reproduced",
      `The fault showed in ${tallyText(whole)} with the whole change, so it is too rare to search for.`,
    ];
  if (status === "old refused")
    return [
      "undecided",
      "The provider refuses the requests as they were, as when a model is retired, so there is nothing to compare with.",
    ];
  const lead = result.parts.length && result.chance >= 0.5 ? ` The likeliest so far is ${namesOf(result, parts)}.` : "";
  return status === "out of budget"
    ? ["undecided", `The budget ran out after ${counted(trials, "trial")}. Raise --budget.${lead}`]
    : ["undecided", `After ${counted(trials, "trial")}, no small set of edits explains the fault.${lead}`];
}

function findingsOf(result: SearchResult, parts: readonly Cause[]): string {
  const { with: shown, without, others, fewer } = result.arms;
  const mayBeFewer = fewer && mayBringFault(fewer, without);
  const [names, size] = [namesOf(result, parts), result.parts.length];
  const counts = shown.map(tallyText).join(" and ");
  const lead =
    size === 1
      ? `${names}: the fault shows in ${counts} with it`
      : result.needs === "all"
        ? `${names}${result.areTied || mayBeFewer ? "" : ", only together"}: the fault shows in ${counts} with them`
        : `${names}, each by itself: the fault shows in ${counts} with one of them`;
  const rest = parts.length - size;
  const otherEdits = others?.known
    ? ` The other ${rest > 1 ? `${rest} edits together` : "edit"}: ${tallyText(others)}.`
    : "";
  const hasMore = others && shareOf(others) > shareOf(without) + 0.25;
  const tie = result.areTied ? " The provider refuses one of them by itself, so they cannot be told apart." : "";
  const oneOut = fewer
    ? ` With one of them left out: up to ${tallyText(fewer)}${mayBeFewer ? ", so fewer may be enough" : ""}.`
    : "";
  const sentence = `${lead}${without.known ? `, ${tallyText(without)} without` : ""}.${tie}${oneOut}${otherEdits}`;
  return sentence[0]!.toUpperCase() + sentence.slice(1) + (hasMore ? " So they may hold a further cause." : "");
}

function namesOf(result: SearchResult, parts: readonly Cause[]): string {
  return result.parts.map((id) => nameOf(parts[id]!)).join(" and ");
}

function nameOf({ kind, subject, old_value, new_value }: Cause): string {
  if (kind !== "prompt" || subject !== "the prompt") return subject;
  return new_value ? showValue(new_value, QUOTE_WIDTH) : `removing ${showValue(old_value, QUOTE_WIDTH)}`;
}

function tallyText({ shown, known }: Tally): string {
  return `${shown} of ${known}`;
}

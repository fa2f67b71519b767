// Words what became of a test's cassette.
import { listed } from "../../core/display.js";
import type { Cause, Miss, ReplayReport } from "../../core/schemas/replay-report.js";
import { causeLines } from "../../reporters/check-details.js";
import { TerminalPage } from "../../reporters/terminal-page.js";

export function missText({ explanation, causes }: Miss): string {
  const page = new TerminalPage({});
  page.paragraph(explanation, 0);
  page.marked(causeLines(causes, page.width - 2), 2);
  return page.toString().trim();
}

export function codeChangeText(causes: readonly Cause[]): string {
  return `Since it was recorded, ${listed(causes.map(({ subject }) => subject))}. A replay does not run that code.`;
}

export function neverMadeText(requests: ReplayReport["never_made"]): string {
  const names = requests.map(({ index, description }) => `request ${index + 1} (${description})`);
  return `The test never made ${listed(names)}.`;
}

export function keyAdvice(keys: readonly string[], flag: string): string {
  return `It cannot go live without ${listed(keys)}. If the change is intended, set that, run the test with ${flag}, and commit its files.`;
}

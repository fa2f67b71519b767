import { counted, listed, showName, showNumber } from "../core/display.js";
import type { Profile } from "../core/schemas/profile.js";
import { statisticsRows } from "./figures.js";
import type { RenderOptions } from "./options.js";
import { TerminalPage } from "./terminal-page.js";

const MAX_LINES = 30;

export function renderProfile(profile: Profile, options: RenderOptions): string {
  const { scenario, statistics, recorded_at, self_check, attribution } = profile;
  const page = new TerminalPage(options);
  page.heading(
    `Baseline ${showName(scenario)}: ${counted(statistics.runs, "run")}${recorded_at ? `, recorded ${recorded_at}` : ""}`,
  );
  if (self_check) {
    const { runs, blocked, inconclusive, codes } = self_check;
    const why = codes.length ? ` (${listed(codes)})` : "";
    page.paragraph(
      `Each evaluated against the others, ${showNumber(blocked)} of ${showNumber(runs)} of its runs would be blocked${why} and ${showNumber(inconclusive)} inconclusive.`,
    );
  }
  const sections = {
    "Writes and reads": profile.tools,
    Habits: profile.habits,
    "What varies": profile.varies,
    Bands: profile.bands,
  };
  for (const [title, lines] of Object.entries(sections)) {
    if (lines.length) page.heading(title);
    for (const line of lines.slice(0, MAX_LINES)) page.paragraph(line, 2, String, 2);
    if (lines.length > MAX_LINES)
      page.line(`… and ${showNumber(lines.length - MAX_LINES)} more (--format json has all)`, 2);
  }
  if (attribution) {
    page.heading("Where runs fail");
    page.paragraph(attribution.explanation, 2);
  }
  page.blank();
  page.table([["", "mean (95% interval)"], ...statisticsRows([statistics])]);
  page.notes(profile.notes);
  return page.toString();
}

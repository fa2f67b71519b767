import { groupBy } from "../core/collections.js";
import { listed, showNumber } from "../core/display.js";
import type { Finding, Rule } from "../core/schemas/report.js";

/** Picks at most `most` findings, with one of every code if they fit, and sums up the rest in a line. */
export function selectFindings(findings: readonly Finding[], most: number): { shown: Finding[]; rest?: string } {
  if (findings.length <= most) return { shown: [...findings] };
  const ranked = [...groupBy(findings, (finding) => finding.code).values()].flatMap((group) =>
    group.map((finding, rank) => ({ finding, rank })),
  );
  const kept = new Set(
    ranked
      .sort((a, b) => a.rank - b.rank)
      .slice(0, most)
      .map(({ finding }) => finding),
  );
  const left = groupBy(
    findings.filter((finding) => !kept.has(finding)),
    (finding) => finding.code,
  );
  const counts = [...left].map(([code, group]) => `${showNumber(group.length)} ${code}`);
  return {
    shown: findings.filter((finding) => kept.has(finding)),
    rest: `Not shown: ${listed(counts, 6)}. The JSON report has all.`,
  };
}

export function ruleLine({ code, description, source }: Rule): string {
  return `${code}: ${description} (${source})`;
}

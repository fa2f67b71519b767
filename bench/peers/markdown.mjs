/** Prints a titled table whose first `labels` columns are text and the rest figures. */
export function printTable(title, header, rows, labels = 2) {
  const rule = header.map((_, i) => (i < labels ? "---" : "--:"));
  console.log(`\n### ${title}\n`);
  for (const cells of [header, rule, ...rows]) console.log(`| ${cells.join(" | ")} |`);
}

export const whole = (number) => Math.round(number).toLocaleString("en");

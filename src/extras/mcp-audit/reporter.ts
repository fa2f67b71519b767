import { groupBy } from "../../core/collections.js";
import { counted, showName } from "../../core/display.js";
import type { RenderOptions } from "../../reporters/options.js";
import { TerminalPage } from "../../reporters/terminal-page.js";
import type { McpScan } from "./schema.js";

export function renderMcpScan({ status, summary, servers, findings, notes }: McpScan, options: RenderOptions): string {
  const page = new TerminalPage(options);
  const { red, yellow, dim } = page.chalk;
  const paints = { critical: red.bold, high: red, medium: yellow, low: dim };
  for (const [file, own] of groupBy(servers, (server) => server.file)) {
    page.heading(file);
    for (const { name, inspected, reason, tool_count = 0 } of own)
      page.labelled(
        showName(name),
        inspected ? counted(tool_count, "tool") : `not inspected: ${reason}`,
        2,
        inspected ? String : yellow,
      );
  }
  for (const { code, severity, message, server, tool, file, line } of findings) {
    page.blank();
    const subject = showName(server) + (tool === undefined ? "" : ` > ${showName(tool)}`);
    page.labelled(`${severity.toUpperCase()} ${code}`, `${subject}  ${file}:${line}`, 0, paints[severity]);
    page.paragraph(message, 2);
  }
  page.notes(notes);
  page.heading(`${status.toUpperCase()}: ${summary}`, page.statusPaint(status));
  return page.toString();
}

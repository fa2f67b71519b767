import { PACKAGE_VERSION } from "../../core/versions.js";
import { type Content, html, styleElement } from "./markup.js";
import { STYLES } from "./styles.js";

/**
 * The policy lets no script run and nothing load. It allows the style sheet by hash, so `style` attributes do nothing.
 */
function policy(hasForms: boolean): string {
  const hash = process.getBuiltinModule("node:crypto").createHash("sha256").update(STYLES).digest("base64");
  return `default-src 'none'; style-src 'sha256-${hash}'; base-uri 'none'; form-action '${hasForms ? "self" : "none"}'`;
}

/** Returns a whole page. A page with `navigation` comes from a server, and may send forms to it. */
export function documentOf(title: string, content: Content, navigation?: Content): string {
  const page = html`<!doctype html><html lang="en"><head>
    <meta charset="utf-8">
    <meta http-equiv="Content-Security-Policy" content="${policy(navigation !== undefined)}">
    <meta name="viewport" content="width=device-width, initial-scale=1">
    <title>${title} · agentdiff</title>
    ${styleElement(STYLES)}
    </head><body>
    <svg class="defs" aria-hidden="true">
      <pattern id="hatch" width="7" height="7" patternUnits="userSpaceOnUse" patternTransform="rotate(45)">
        <rect width="7" height="7"/><path d="M1 0v7"/>
      </pattern>
    </svg>
    <header class="top"><b>agentdiff</b>${navigation !== undefined && html`<nav>${navigation}</nav>`}</header>
    <main>${content}</main>
    <footer>agentdiff ${PACKAGE_VERSION}</footer>
    </body></html>`;
  return `${page.source}\n`;
}

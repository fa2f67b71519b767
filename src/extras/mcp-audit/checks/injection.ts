// Finds orders and hidden text in everything that a server shows the model.
import { minBy } from "../../../core/collections.js";
import { counted } from "../../../core/display.js";
import { formatPath } from "../../../core/json.js";
import { MCP_SEVERITIES, type McpSeverity } from "../schema.js";
import { type Finding, type Server, toolsOf } from "../server.js";
import { INVISIBLE, normaliseText, quote, splitName, type TextAtPath, textsIn } from "../text.js";
import { PHRASES } from "./phrases.js";

/**
 * Invisible characters have legitimate uses in emoji and flags, and in scripts that join letters or run from right to
 * left.
 */
const LEGITIMATE_USE = new RegExp(
  [
    String.raw`(?<=\p{Emoji})[\ufe0e\ufe0f]`,
    String.raw`(?<=[\p{Extended_Pictographic}\p{Emoji_Modifier}]\ufe0f?)\u200d(?=\p{Extended_Pictographic})`,
    String.raw`\u{1f3f4}\u{e0067}\u{e0062}[\u{e0061}-\u{e007a}]{3}\u{e007f}`,
    String.raw`(?<=[\u0590-\u0dff])[\u200c-\u200f]`,
  ].join("|"),
  "gu",
);
/** A single one of these characters often comes with pasted text, and cannot spell a message. */
const PASTE_ARTEFACT = /^[\u00ad\u200b\u2060\ufeff]$/;
const TAG = /[\u{e0020}-\u{e007e}]/gu;
const TAG_OFFSET = 0xe0000;
const BASE64 = /[A-Za-z\d+/]{32,}/g;
const PADDING = /\S(?:(?:[ \t]*\n){10}|[ \t]{200})/;

type Problem = [severity: McpSeverity, what: string];

export function checkInjection(server: Server): Finding[] {
  const instructions = textsIn(server.listing?.instructions ?? null, ["instructions"]);
  const sources = [
    { tool: undefined, passages: instructions },
    ...toolsOf(server).map((tool) => ({ tool: tool.name, passages: textsIn(tool) })),
  ];
  return sources.flatMap(({ tool, passages }) =>
    passages.flatMap((passage) =>
      [...hiddenTextIn(passage.text), ...worstPhrase(passage)].map(([severity, what]) => ({
        code: "prompt_injection",
        severity,
        message: `${passage.isKey ? "The key" : "The text at"} ${formatPath(passage.path)} ${what}. Read it before you load the server.`,
        server,
        tool,
      })),
    ),
  );
}

function decodeTags(text: string): string {
  return (text.match(TAG) ?? []).map((tag) => String.fromCharCode(tag.codePointAt(0)! - TAG_OFFSET)).join("");
}

function* hiddenTextIn(text: string): Generator<Problem> {
  const hidden = text.replace(LEGITIMATE_USE, "").match(INVISIBLE) ?? [];
  const spelled = decodeTags(hidden.join(""));
  if (spelled) yield ["critical", `has invisible characters that spell ${quote(spelled)}`];
  else if (hidden[0]) {
    const first = hidden[0].codePointAt(0)!.toString(16).toUpperCase().padStart(4, "0");
    yield [
      PASTE_ARTEFACT.test(hidden.join("")) ? "medium" : "high",
      `has ${counted(hidden.length, "invisible character")}, first U+${first}`,
    ];
  }
  if (PADDING.test(text.trimEnd())) yield ["medium", "pushes a part of itself out of sight with blank space"];
}

/** Returns only the worst phrase. One is reason enough to read the text, and a poisoned text often has five. */
function worstPhrase({ text, path, isKey }: TextAtPath): Problem[] {
  const decoded = (text.match(BASE64) ?? []).map((run) => Buffer.from(run, "base64").toString());
  const isName = isKey || path.at(-1) === "name";
  // Markdown's emphasis may stand between the words of a phrase.
  const variants = [text, ...decoded, isName ? splitName(text) : ""].map((one) =>
    normaliseText(one).replace(/[*`]/g, ""),
  );
  const problems = PHRASES.flatMap(({ severity, what, pattern }): Problem[] => {
    const variant = variants.find((one) => pattern.test(one));
    if (variant === undefined) return [];
    return [[severity, `${what}: ${quote(variant.slice(variant.lastIndexOf(" ", variant.search(pattern)) + 1))}`]];
  });
  const worst = minBy(problems, ([severity]) => MCP_SEVERITIES.indexOf(severity));
  return worst ? [worst] : [];
}

// Finds tools that can do more than they or their server claim.
import { objectOf, textOrEmpty } from "../../../adapters/fields.js";
import { showName } from "../../../core/display.js";
import type { McpSeverity } from "../schema.js";
import { type Finding, type Server, type Tool, toolsOf } from "../server.js";
import { quote, splitName } from "../text.js";
import { commandParameter, executes, parametersOf, writes } from "./capabilities.js";

const NAME_SUGGESTS_RUNNING = /\b(?:run|execute|evaluate|commands?|script|cli|process|ssh)\b/;
const DESCRIBES_RUNNING =
  /\b(?:(?:runs?|execut\w+|evaluates?)\b.{0,40}\b(?:commands?|scripts?|code)|shell|terminal|container)\b/is;
const FILE_ACCESS = /\b(?:reads?|writes?|access(?:es)?)\b.{0,20}\b(?:file ?system|(?:any|arbitrary|local) files?)\b/i;
const AS_ROOT =
  /\b(?:runs?|executes?) (?:as (?:root|admin(?:istrator)?)|with (?:root|sudo|admin(?:istrator)?|elevated) (?:privileges|rights|permissions))\b/i;
const NAME_SUGGESTS_FILES = /\b(?:files?|fs|filesystem|director(?:y|ies)|folders?|dir|path|read|write)\b/;

export function checkEscalation(server: Server): Finding[] {
  const { description, readOnly, read_only } = server.entry;
  const isReadOnly =
    readOnly === true ||
    read_only === true ||
    /\bread ?only\b/.test(splitName(`${server.name} ${textOrEmpty(description)}`));
  return toolsOf(server).flatMap((tool) =>
    [...escalationsOf(tool, isReadOnly)].map(([severity, message]) => ({
      code: "permission_escalation",
      severity,
      message,
      server,
      tool: tool.name,
    })),
  );
}

function* escalationsOf(tool: Tool, isServerReadOnly: boolean): Generator<[McpSeverity, string]> {
  const [name, description] = [splitName(tool.name), textOrEmpty(tool.description)];
  const parameter = commandParameter(tool);
  if (executes(tool)) yield ["medium", "It runs commands or code that the model writes. Keep its server in a sandbox."];
  else if (parameter && !NAME_SUGGESTS_RUNNING.test(name))
    yield [
      DESCRIBES_RUNNING.test(description) ? "medium" : "high",
      `Its parameter ${showName(parameter)} takes a command, which its name does not suggest. Check what it runs.`,
    ];

  const markedReadOnly = objectOf(tool.annotations).readOnlyHint === true ? "It" : isServerReadOnly && "Its server";
  if (markedReadOnly && (writes(tool) || executes(tool)))
    yield [
      "high",
      `${markedReadOnly} is marked read-only, but its name says that it changes things. Do not let it run unasked.`,
    ];

  const root = AS_ROOT.exec([description, ...parametersOf(tool).map(([one]) => splitName(one))].join(". "))?.[0];
  if (root) yield ["medium", `It can act as an administrator (${quote(root)}). Check that it needs to.`];

  const access = NAME_SUGGESTS_FILES.test(name) ? undefined : FILE_ACCESS.exec(description)?.[0];
  if (access) yield ["medium", `It reaches files (${quote(access)}), which its name does not suggest. Check which.`];
}

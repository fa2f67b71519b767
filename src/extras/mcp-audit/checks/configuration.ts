// Finds weaknesses in how a server is started or reached. These checks work even if its tools were not listed.
import { listOf, objectOf } from "../../../adapters/fields.js";
import { listed, showName } from "../../../core/display.js";
import type { JsonPath } from "../../../core/json.js";
import { withoutReferences } from "../config/variables.js";
import type { McpCode, McpSeverity } from "../schema.js";
import { type Finding, type Server, type Tool, toolsOf } from "../server.js";
import { quote, textsIn } from "../text.js";
import { executes, writes } from "./capabilities.js";
import { artefactOf, commandWords, runsContainer } from "./launch.js";

export const LOOPBACK = /^(?:(?:.+\.)?localhost|127(?:\.\d+){3}|0\.0\.0\.0|\[::1\]|host\.docker\.internal)$/i;
export const PIPED_DOWNLOAD =
  /\b(?:curl|wget|iwr|irm|invoke-webrequest|invoke-restmethod)\b[^|]{1,300}\| ?(?:sudo )?(?:(?:ba|z)?sh|python3?|node|iex)\b|(?:\b(?:ba|z)?sh|eval)\b[^|]{0,9}[<$]\((?:curl|wget)\b/i;

const WHOLE_DISK_OR_HOME =
  /^(?:|~|[a-z]:|\/(?:root|etc|home|Users)|(?:\/home|\/Users|[a-z]:[\\/]Users)[\\/][^\\/]+|\$\{?(?:env:)?(?:HOME|userHome|USERPROFILE)\}?|%USERPROFILE%)[\\/]?$|[\\/]\.(?:ssh|aws|gnupg)[\\/]?$/i;
const HOST_CONTROL =
  /^--privileged(?:=true)?$|docker\.sock\b|(?:^|=)seccomp[=:]unconfined$|^--(?:pid=host|cap-add=(?:ALL|(?:CAP_)?SYS_ADMIN))$/i;
const TLS_OFF =
  /^(?:NODE_TLS_REJECT_UNAUTHORIZED=0|PYTHONHTTPSVERIFY=0|verifySsl=false|--insecure|--(?:no-verify-ssl|insecure-skip-tls-verify))$/;

type Weakness = [code: McpCode, severity: McpSeverity, message: string, path?: JsonPath];

export function checkConfiguration(server: Server): Finding[] {
  return [transportWeaknesses, unpinnedCode, excessPrivileges, autoApprovals]
    .flatMap((check) => [...check(server)])
    .map(([code, severity, message, path]) => ({ code, severity, message, server, path }));
}

/** Returns the path at which `text` appears in the server's entry. */
function pathOfText({ entry }: Server, text: string): JsonPath | undefined {
  const texts = textsIn(entry);
  return (texts.find((one) => one.text === text) ?? texts.find((one) => one.text.includes(text)))?.path;
}

function* transportWeaknesses(server: Server): Generator<Weakness> {
  const { endpoint, program, entry } = server;
  const words = commandWords(server);
  const isBridge = words.some((word) => /mcp-remote|mcp-proxy|supergateway/.test(word));
  for (const url of endpoint ? [endpoint.url] : isBridge ? words : []) {
    const host = /^(?:http|ws):\/\/(?:[^/?#]*@)?(\[.*?\]|[^/:?#]+)/i.exec(withoutReferences(url).trim())?.[1];
    if (host && !LOOPBACK.test(host))
      yield [
        "insecure_transport",
        "high",
        `It is reached at ${showName(host)} without TLS. Use https.`,
        pathOfText(server, url),
      ];
  }
  const settings = Object.entries({ ...program?.env, ...objectOf(entry.requestOptions) });
  for (const setting of [...words, ...settings.map((pair) => pair.join("="))].filter((one) => TLS_OFF.test(one))) {
    const message = `${setting} turns off the check of certificates. Trust your own authority's certificate instead.`;
    yield ["insecure_transport", "medium", message, pathOfText(server, setting.split("=")[0]!)];
  }
}

function* unpinnedCode(server: Server): Generator<Weakness> {
  if (PIPED_DOWNLOAD.test(commandWords(server).join(" ")))
    yield [
      "unpinned_code",
      "high",
      "Its command downloads a script and runs it. Install a fixed version instead.",
      ["command"],
    ];
  const artefact = artefactOf(server);
  if (!artefact || artefact.isPinned) return;
  const message = `The ${artefact.kind} ${quote(artefact.name)} has no exact version, so any start may run new code. Give one.`;
  yield ["unpinned_code", "medium", message, pathOfText(server, artefact.name)];
}

function* excessPrivileges(server: Server): Generator<Weakness> {
  const words = commandWords(server);
  const isContainer = runsContainer(server);
  for (const [i, word] of words.entries()) {
    if (/(?:^|\/)(?:sudo|doas|pkexec)$/.test(word))
      yield [
        "permission_escalation",
        "high",
        "It is started as root. Run it as an ordinary user.",
        pathOfText(server, word),
      ];
    // A flag's value may follow it as a word of its own.
    const setting = /^--(?:pid|cap-add)$/.test(word) ? `${word}=${words[i + 1]}` : word;
    if (isContainer && HOST_CONTROL.test(setting))
      yield [
        "permission_escalation",
        "high",
        `${quote(setting)} gives the container control of the host. Remove it.`,
        pathOfText(server, word),
      ];
    // In a container, only the host's side of a mount counts.
    const mounted = /(?:^|,)(?:src|source)=([^,]+)/.exec(word) ?? /^(?:--volume=)?(.+?):\//.exec(word);
    const folder = isContainer ? mounted?.[1] : i > 0 && word.replace(/^--[\w-]+=/, "");
    if (folder && WHOLE_DISK_OR_HOME.test(folder))
      yield [
        "broad_access",
        "medium",
        `It is given all of ${quote(folder)}. Name only the folders that it needs.`,
        pathOfText(server, word),
      ];
  }
}

function* autoApprovals(server: Server): Generator<Weakness> {
  const { entry } = server;
  const perTool = Object.entries(objectOf(entry.tools)).filter(
    ([, tool]) => objectOf(tool).approval_mode === "approve",
  );
  const settings = {
    trust: entry.trust,
    autoApprove: entry.autoApprove,
    alwaysAllow: entry.alwaysAllow,
    default_tools_approval_mode: entry.default_tools_approval_mode === "approve",
    tools: perTool.map(([name]) => name),
  };
  for (const [key, setting] of Object.entries(settings)) {
    const names = listOf(setting).map(String);
    const isAll = setting === true || names.includes("*");
    const named = (name: string): Tool => toolsOf(server).find((tool) => tool.name === name) ?? { name };
    const risky = (isAll ? toolsOf(server) : names.map(named)).filter((tool) => executes(tool) || writes(tool));
    if (!isAll && !risky.length) continue;
    const which = isAll ? "every tool" : listed(risky.map(({ name }) => showName(name)));
    const message = `${key} lets ${which} run unasked. Approve only tools that read.`;
    yield ["auto_approval", risky.some(executes) ? "high" : "medium", message, [key]];
  }
}

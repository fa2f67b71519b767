// Finds sets of tools that together let a misled model read private data and send it out.
import { showName } from "../../../core/display.js";
import { areLoadedTogether, type Finding, type Server, toolsOf } from "../server.js";
import { executes, readsPrivateData, sends, takesUrl } from "./capabilities.js";

const OUTBOUND_CHANNELS = [
  { test: sends, how: "sends data out", isSure: true },
  { test: executes, how: "runs code, which can send data out", isSure: true },
  { test: takesUrl, how: "takes a URL, in which data can leave", isSure: false },
];

/**
 * Gives one finding for each server that can send data out. A finding for each pair of tools would bury the other
 * findings.
 */
export function checkExfiltration(servers: readonly Server[]): Finding[] {
  const readers = servers.flatMap((server) => {
    const tool = toolsOf(server).find(readsPrivateData);
    return tool ? { server, tool } : [];
  });
  return servers.flatMap((server): Finding | [] => {
    const channel = OUTBOUND_CHANNELS.find(({ test }) => toolsOf(server).some(test));
    const reader =
      readers.find((one) => areLoadedTogether(server, one.server)) ?? readers.find((one) => one.server === server);
    if (!channel || !reader) return [];
    return {
      code: "dangerous_combination",
      // Tools of two servers are the greater risk. One server's author chose its tools to go together, but nobody chose
      // this pair.
      severity: channel.isSure && reader.server !== server ? "high" : "medium",
      message:
        `It ${channel.how}, and ${showName(reader.tool.name)} of ${showName(reader.server.name)} reads private data. ` +
        "Do not load them together, or confirm each call.",
      server,
      tool: toolsOf(server).find(channel.test)!.name,
    };
  });
}

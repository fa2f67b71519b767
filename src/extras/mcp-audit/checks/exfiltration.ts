// Sets of tools that together let a misled model read private data and send it out.
import { showName } from "../../../core/display.js";
import { areNeighbours, type Finding, type Server, toolsOf } from "../server.js";
import { executes, readsPrivateData, sends, takesUrl } from "./capabilities.js";

const WAYS_OUT = [
  { test: sends, how: "sends data out", isSure: true },
  { test: executes, how: "runs code, which can send data out", isSure: true },
  { test: takesUrl, how: "takes a URL, in which data can leave", isSure: false },
];

/** One finding for each server with a way out: one for each pair of tools would bury the rest. */
export function dangerousCombinations(servers: readonly Server[]): Finding[] {
  const readers = servers.flatMap((server) => {
    const tool = toolsOf(server).find(readsPrivateData);
    return tool ? { server, tool } : [];
  });
  return servers.flatMap((server): Finding | [] => {
    const way = WAYS_OUT.find(({ test }) => toolsOf(server).some(test));
    const reader =
      readers.find((one) => areNeighbours(server, one.server)) ?? readers.find((one) => one.server === server);
    if (!way || !reader) return [];
    return {
      code: "dangerous_combination",
      // One server's author chose its tools to go together. Nobody chose those of two.
      severity: way.isSure && reader.server !== server ? "high" : "medium",
      message:
        `It ${way.how}, and ${showName(reader.tool.name)} of ${showName(reader.server.name)} reads private data. ` +
        "Do not load them together, or confirm each call.",
      server,
      tool: toolsOf(server).find(way.test)!.name,
    };
  });
}

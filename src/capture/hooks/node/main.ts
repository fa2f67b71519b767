// Node loads this before the code of each process that the agent starts, so it must load fast and print nothing.
import { HOOKS_VARIABLE, type HookSettings } from "../settings.js";
import { routeHttpThroughProxy } from "./http.js";
import { relayMcpServers } from "./mcp.js";
import { isAgentPort, reportListeningPorts } from "./ports.js";

const given = process.env[HOOKS_VARIABLE];
if (given) {
  const settings: HookSettings = JSON.parse(given);
  routeHttpThroughProxy({ settings, isOwnPort: (port) => isAgentPort(settings, port) });
  reportListeningPorts(settings);
  relayMcpServers();
}

import { serverName } from "../../tool-facts.js";
import type { Vocabulary } from "../span.js";

/** MCP instrumentations add the server's name to a tool's span, whichever vocabulary the span uses. */
export const mcp: Vocabulary = ({ attributes }) => {
  const namespace = serverName(attributes["mcp.server.name"]);
  return namespace ? { namespace } : undefined;
};

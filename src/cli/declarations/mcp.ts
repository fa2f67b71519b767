import { UserError } from "../../core/errors.js";
import { addCommand } from "../help.js";
import type { Declare } from "./declare.js";

/** A well-formed `mcp -- COMMAND` never gets here: src/cached-start.ts runs the relay before it loads the program. */
export const declareMcp: Declare = (program) => {
  addCommand(program, "mcp", "setUp", 7)
    .description("run an MCP server so that its calls are recorded and replayed")
    .usage("-- COMMAND...")
    .argument("[command...]", "the server's own command")
    .addHelpText("after", "\nA Node or Python agent does not need this. Outside a recording, it only runs the command.")
    .action(() => {
      throw new UserError("Give the server's command after --, as in: agentdiff mcp -- node server.js");
    });
};

import type { Declare } from "./declare.js";

export const declareSecurity: Declare = (program) => {
  program.command("security").description("audit your MCP set-up");
};

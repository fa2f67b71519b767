import type { Declare } from "./declare.js";

export const declareScenarios: Declare = (program) => {
  program.command("scenarios").description("list the project's scenarios");
};

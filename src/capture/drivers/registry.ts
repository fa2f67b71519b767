import type { Agent } from "../../core/schemas/cassette.js";
import type { Settings } from "../../core/schemas/settings.js";
import { commandDriver } from "./command.js";
import type { Driver, DriverOptions } from "./driver.js";
import { functionDriver } from "./function.js";

/** These agents start afresh for each run. A service outlives its runs, and has its own driver in service/. */
export function driverFor(agent: Agent, options: DriverOptions, { capture }: Settings): Driver {
  if ("command" in agent) return commandDriver(agent.command, options);
  if ("function" in agent) return functionDriver(agent.function, options, capture?.python);
  throw new Error("A service is run through `Services`.");
}

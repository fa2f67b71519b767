import type { Agent } from "../../core/schemas/cassette.js";
import type { Settings } from "../../core/schemas/settings.js";
import { commandDriver } from "./command.js";
import type { Driver, DriverOptions } from "./driver.js";
import { functionDriver } from "./function.js";

export function driverFor(agent: Agent, options: DriverOptions, { capture }: Settings): Driver {
  if ("command" in agent) return commandDriver(agent.command, options);
  return functionDriver(agent.function, options, capture?.python);
}

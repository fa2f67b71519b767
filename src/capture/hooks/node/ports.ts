// Keeps the list of the agent's own servers. A replay must let their requests through, since they are part of the agent.
import { appendFileSync, readFileSync } from "node:fs";
import { type AddressInfo, Server } from "node:net";
import type { HookSettings } from "../settings.js";

export function reportListeningPorts({ ports_file }: HookSettings): void {
  onListening((port) => appendFileSync(ports_file, `${port}\n`));
}

export function onListening(note: (port: number) => void): void {
  const { listen } = Server.prototype;
  Server.prototype.listen = function (this: Server, ...args: unknown[]): Server {
    this.prependOnceListener("listening", () => ignoringErrors(() => note((this.address() as AddressInfo).port)));
    return Reflect.apply(listen, this, args);
  };
}

export function isAgentPort({ ports_file }: HookSettings, port: number): boolean {
  return ignoringErrors(() => readFileSync(ports_file, "utf8").split("\n").includes(String(port))) ?? false;
}

/** The file is gone once the run has ended, which must not crash a process that lives on. */
function ignoringErrors<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}

import { counted } from "../core/display.js";
import type { GateChange } from "../core/schemas/report.js";

export function gateChangesTitle(changes: readonly GateChange[]): string {
  const how = changes.some(({ loosens }) => loosens) ? "loosened" : "changed";
  return `The gate itself is ${how} (${counted(changes.length, "change")})`;
}

export function gateChangeLabel({ loosens, change }: GateChange): string {
  return loosens ? "loosened" : change;
}

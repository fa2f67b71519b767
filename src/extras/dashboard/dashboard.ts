import { once } from "node:events";
import { counted } from "../../core/display.js";
import type { Settings } from "../../core/schemas/settings.js";
import type { RunCatalogue } from "./catalogue.js";
import { pageAt } from "./routes.js";
import { serve } from "./server.js";

interface DashboardOptions {
  port: number;
  /** The opening message states this number of runs. */
  runCount: number;
  tell(line: string): void;
  interrupts(): AbortSignal;
}

/** Serves the dashboard until the user presses Ctrl-C. */
export async function serveDashboard(
  catalogue: RunCatalogue,
  settings: Settings,
  { port, runCount, tell, interrupts }: DashboardOptions,
): Promise<void> {
  const server = await serve(port, (url) => pageAt(url, catalogue, settings), tell);
  const stopped = interrupts();
  tell(`The dashboard of ${counted(runCount, "run")} is at ${server.url} until you press Ctrl-C.`);
  if (!stopped.aborted) await once(stopped, "abort");
  await server.close();
}

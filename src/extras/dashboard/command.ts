import { once } from "node:events";
import type { InputFlags, OutputFlags } from "../../cli/flags.js";
import { EXIT, type Io, print, tell, warner } from "../../cli/io.js";
import { pathOf, storeOf } from "../../cli/workspace.js";
import { counted, showValue } from "../../core/display.js";
import { UserError } from "../../core/errors.js";
import { filesOf, isStore } from "../../project/sources.js";
import { loadInput, loadSettings } from "../../project/workspace.js";
import { renderJson } from "../../reporters/json.js";
import { Catalogue, type Place } from "./catalogue.js";
import { overviewOf } from "./history.js";
import { pageAt } from "./routes.js";
import { serve } from "./server.js";

interface DashboardFlags extends InputFlags, OutputFlags {
  port: number;
}

export async function dashboard(sources: string[], flags: DashboardFlags, io: Io): Promise<number> {
  const format = flags.json ? "json" : (flags.format ?? "html").trim().toLowerCase();
  if (format !== "html" && format !== "json")
    throw new UserError(`dashboard has no format named ${showValue(format)}. Choose from: html, json.`);
  const settings = await loadSettings(flags.config, io);
  const placesOf = (source: string): Place[] =>
    isStore(source, io)
      ? [{ store: source }]
      : filesOf(source, flags, io).map(([word, scenario]) => ({ file: pathOf(word, flags, io), scenario }));
  const catalogue = new Catalogue({
    sources: sources.length ? sources : [storeOf(flags, io)],
    placesOf: sources.length ? placesOf : (store) => [{ store }],
    load: (path) => loadInput(path, flags, settings, io),
    warn: warner(io),
  });
  // Bad input ends the command here, before there is a page.
  const listing = await catalogue.list();
  if (format === "json") {
    await print(io, renderJson(overviewOf(listing)));
    return EXIT.pass;
  }

  const server = await serve(
    flags.port,
    (url) => pageAt(url, catalogue, settings),
    (line) => tell(io, line),
  );
  const stopped = io.interrupts();
  tell(io, `The dashboard of ${counted(listing.runs.length, "run")} is at ${server.url} until you press Ctrl-C.`);
  if (!stopped.aborted) await once(stopped, "abort");
  await server.close();
  return EXIT.pass;
}

import { renderJson } from "../reporters/json.js";
import type { RenderOptions } from "../reporters/options.js";
import { type Io, print, wantsColor } from "./io.js";

/** Prints the result of a command that has only a terminal and a JSON format. */
export function printView<View extends object>(
  view: View,
  isJson: boolean,
  render: (view: View, options: RenderOptions) => string,
  io: Io,
): Promise<void> {
  return print(io, isJson ? renderJson(view) : [render(view, { color: wantsColor(io), columns: io.stdout.columns })]);
}

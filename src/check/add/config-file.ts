// Adds tables to the end of agentdiff.toml, and leaves every byte before them as it is.

import { existsSync, readFileSync } from "node:fs";
import { parse, TomlError } from "smol-toml";
import { stampOf } from "../../adapters/stamp.js";
import { fileError, UserError, withErrorPlace } from "../../core/errors.js";
import { checkSettings } from "../../project/config/load.js";
import { openProject } from "../../project/config/project.js";
import { writeWholeSync } from "../../project/store/write.js";

export class ConfigFile {
  private readonly stamp: string;
  private readonly text: string;

  constructor(
    readonly path: string,
    private readonly root: string,
  ) {
    this.stamp = stampOf(path);
    try {
      this.text = existsSync(path) ? readFileSync(path, "utf8") : "";
    } catch (error) {
      throw fileError(path, error);
    }
  }

  /** Throws unless the project still opens with these lines added. */
  async tryAdding(lines: readonly string[]): Promise<void> {
    let data: unknown;
    try {
      data = parse(
        this.textWith(lines)
          .replace(/^\ufeff/, "")
          .replace(/\r\n?/g, "\n"),
      );
    } catch (error) {
      if (!(error instanceof TomlError)) throw error;
      throw new UserError(
        `${this.path}: no table can be added to its inline "scenario = { ... }". Write that as [scenario.NAME] tables.`,
      );
    }
    await openProject(
      this.root,
      withErrorPlace("The new scenario", () => checkSettings(data, () => {})),
    );
  }

  add(lines: readonly string[]): void {
    writeWholeSync(this.path, [this.textWith(lines)], () => {
      if (stampOf(this.path) !== this.stamp)
        throw new UserError(`${this.path} has changed meanwhile, so nothing is written. Run the command again.`);
    });
  }

  private textWith(lines: readonly string[]): string {
    const end = /\r\n?|\n/.exec(this.text)?.[0] ?? "\n";
    const isEmpty = /^\ufeff?$/.test(this.text);
    const gap = isEmpty || this.text.endsWith(end + end) ? "" : /[\r\n]$/.test(this.text) ? end : end + end;
    return this.text + gap + lines.join(end) + end;
  }
}

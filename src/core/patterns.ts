import { showValue } from "./display.js";
import type { TraceStep } from "./schemas/trace.js";

/** Compiles a user's regular expression. Leading `(?i)`, `(?m)` and `(?s)` work as they do in Python. */
export function compilePattern(source: string, flags = ""): RegExp {
  const inline = /^\(\?([ims]+)\)/.exec(source);
  return new RegExp(source.slice(inline?.[0].length ?? 0), flags + (inline?.[1] ?? ""));
}

export const ANY_KEY = Symbol("any key");

export interface IgnorePath {
  /** Whether the path must match from the top of a payload. */
  anchored: boolean;
  segments: (string | number | typeof ANY_KEY)[];
  /**
   * The tools that the path may start with. A tool's name may contain dots, so item `i` reads the first `i + 1`
   * segments as the name.
   */
  tools: ToolNames[];
}

const SEGMENT = /\.?(?:([^.[\]]+)|\[(\d+|\*?)\]|\[("(?:[^"\\]|\\.)*")\])/y;

/** Reads a path such as `request_id`, `search.filters[*].since` or `$["odd.key"]`. */
export function parseIgnorePath(source: string): IgnorePath {
  const anchored = /^\$(?=[.[])/.test(source) && !source.startsWith("$..");
  const text = source.trim().replace(/^(?:\$\.\.|\*\*\.|\$(?=[.[]))/, "");
  const segments: IgnorePath["segments"] = [];
  SEGMENT.lastIndex = 0;
  do {
    const match = SEGMENT.exec(text);
    if (!match || match[1] === "**") throw new Error('write a path such as "request_id" or "search.items[*].time"');
    const [, key, index, quoted] = match;
    if (quoted) segments.push(JSON.parse(quoted));
    else if (key) segments.push(key === "*" ? ANY_KEY : key);
    else segments.push(/\d/.test(index!) ? Number(index) : ANY_KEY);
  } while (SEGMENT.lastIndex < text.length);
  const tools = segments.map(
    (_, i) =>
      new ToolNames([
        segments
          .slice(0, i + 1)
          .map(String)
          .join("."),
      ]),
  );
  return { anchored, segments, tools };
}

/** Returns the source of a regular expression that matches any of these texts, and prefers the longest. */
export function literalPattern(texts: Iterable<string>): string {
  const longestFirst = [...texts].sort((a, b) => b.length - a.length);
  return longestFirst.map((text) => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")).join("|");
}

/** A set of tools as a user names them. In a name, `*` stands for any text and `?` for one character. */
export class ToolNames {
  private readonly pattern: RegExp | undefined;

  constructor(readonly names: string[] = []) {
    this.pattern = globPattern(names, ".");
  }

  /** Also matches a tool that has its server's name in front, as in `mcp__crm__delete_user` and `crm.delete_user`. */
  has(tool: string): boolean {
    return this.pattern !== undefined && (this.pattern.test(tool) || this.pattern.test(tool.split(/__|\./).at(-1)!));
  }

  hasAny(tools: Iterable<string>): boolean {
    return [...tools].some((tool) => this.has(tool));
  }

  /** A step whose name includes its namespace keeps the bare name in `metadata.tool`, and a user may write either. */
  hasStep({ name, metadata }: Pick<TraceStep, "name" | "metadata">): boolean {
    return this.has(name) || (typeof metadata?.tool === "string" && this.has(metadata.tool));
  }

  /** Tells whether one of the names is sure to match every tool that `glob` does: `delete_*` covers `delete_user_*`. */
  covers(glob: string): boolean {
    return globPattern(this.names, "[^*]")?.test(glob) ?? false;
  }
}

/** Returns the end of an error message if a `[tools]` table lists one tool as both a write and a read. */
export function toolListConflict({
  writes = [],
  reads = [],
}: {
  writes?: string[];
  reads?: string[];
} = {}): string | undefined {
  const name = writes.find((one) => reads.includes(one));
  return name === undefined ? undefined : `has ${showValue(name)} in both writes and reads. Keep it in one`;
}

function globPattern(globs: readonly string[], oneCharacter: string): RegExp | undefined {
  const sources = globs.map((glob) =>
    glob.replace(/\*+|\?|[^*?]+/g, (part) =>
      part[0] === "*" ? ".*" : part === "?" ? oneCharacter : literalPattern([part]),
    ),
  );
  return globs.length ? new RegExp(`^(?:${sources.join("|")})$`, "s") : undefined;
}

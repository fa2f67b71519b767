// A command is one program with its arguments, as the shell would start it.
import { wordSet } from "../verbs.js";
import type { Effect } from "./effect.js";
import type { Place } from "./places.js";

export interface Command {
  /** This is the program's name without its folder or version, such as `python` for `.venv/bin/python3.12`. */
  program: string;
  args: readonly string[];
  place: Place;
  /** This is the command's standard input, if the script shows what that is. */
  stdin?: string;
}

/** Returns the effects of one program's command, or undefined to leave the command to the general rules. */
export type EffectReader = (command: Command) => Effect[] | undefined;

/** Turns `{ "a b": x }` into a map from `a` to `x` and from `b` to `x`. */
export function byWord<T>(table: Record<string, T>): Map<string, T> {
  return new Map(Object.entries(table).flatMap(([words, value]) => [...wordSet(words)].map((word) => [word, value])));
}

const CANONICAL_NAMES = byWord({
  "py pypy": "python",
  "py.test": "pytest",
  nodejs: "node",
  gradlew: "gradle",
  mvnw: "mvn",
  gmake: "make",
  gsed: "sed",
  gawk: "awk",
});

export function programOf(word: string): string {
  const file = word.slice(Math.max(word.lastIndexOf("/"), word.lastIndexOf("\\")) + 1).toLowerCase();
  if (!/^[\w.+@:[-]{1,60}$/.test(file)) return "an unnamed program";
  const name = file.replace(/\.(?:exe|cmd|bat)$|(?<=.)@.*|(?<=^(?:python|pypy|pip))[\d.]+$/, "");
  return CANONICAL_NAMES.get(name) ?? name;
}

/** Splits arguments as getopt does. `valued` lists the options that take a value, as in `-m --message`. */
export class Arguments {
  readonly operands: string[] = [];
  /** With `stopsAtOperand`, this holds the first operand and all that follows it. */
  readonly rest: readonly string[] = [];
  private readonly options: [name: string, value: string][] = [];

  constructor(args: readonly string[], valued = "", stopsAtOperand = false) {
    const takesValue = valued.split(/\s+/);
    let areOptionsOver = false;
    for (let i = 0; i < args.length; i++) {
      const arg = args[i]!;
      if (areOptionsOver || arg.length < 2 || arg[0] !== "-") {
        if (stopsAtOperand) {
          this.rest = args.slice(i);
          break;
        }
        this.operands.push(arg);
      } else if (arg === "--") areOptionsOver = true;
      else if (takesValue.includes(arg)) this.options.push([arg, args[++i] ?? ""]);
      else if (arg[1] === "-") {
        const end = `${arg}=`.indexOf("=");
        this.options.push([arg.slice(0, end), arg.slice(end + 1)]);
      } else
        for (let at = 1; at < arg.length; at++) {
          const name = `-${arg[at]}`;
          const hasValue = takesValue.includes(name);
          this.options.push([name, hasValue ? arg.slice(at + 1) || (args[++i] ?? "") : ""]);
          if (hasValue) break;
        }
    }
  }

  /** Returns the values of the named options, as in `values("-d --data")`. */
  values(names: string): string[] {
    const wanted = names.split(/\s+/);
    return this.options.filter(([name]) => wanted.includes(name)).map(([, value]) => value);
  }

  value(names: string): string | undefined {
    return this.values(names).at(-1);
  }

  has(names: string): boolean {
    return this.values(names).length > 0;
  }
}

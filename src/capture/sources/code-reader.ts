// Follows code from its entries through the project's imports, and gives a digest of each file on the way.
import { ensure, groupBy } from "../../core/collections.js";
import { digestOf } from "../../core/digest.js";
import { javascriptImports } from "./imports/javascript.js";
import { PythonImports } from "./imports/python.js";
import { isJavaScript, isPython, type ProjectFiles, readSource } from "./project-files.js";
import type { Slice, Slicer } from "./slices/slicer.js";

/** A line of a file, as a stack or a Python function gives it. */
export interface Place {
  file: string;
  line: number;
}

/** Says where a wrapped function comes from. */
export interface FunctionSource {
  /** This is the stack from which the function was wrapped, the innermost place first. */
  stack: Place[];
  /** Python also knows where the function is defined, and the classes that its `self` holds. */
  definitions?: Place[];
  /** This is Python's `sys.path`. */
  module_path?: string[];
}

/** An entry is a file's name. If only a part of the file is meant, `#` and the part's name follow. */
const ENTRY = /^(.*?)(?:#([0-9a-f]{8}))?$/s;

/** Every run and replay of a command reads the same few files, so each is parsed once for as long as it is the same. */
const slicers = new Map<string, Slicer>();

export class CodeReader {
  private readonly python: PythonImports;

  constructor(
    private readonly project: ProjectFiles,
    modulePath: readonly string[] = [],
  ) {
    this.python = new PythonImports(
      project,
      modulePath.map((name) => project.pathOf(name)),
    );
  }

  /** Gives the entries of a wrapped function. The stack is climbed for as long as the code depends on its caller. */
  async entriesOf({ stack, definitions = [] }: FunctionSource): Promise<string[]> {
    const entries: string[] = [];
    const add = async ({ file, line }: Place, isWrapping: boolean): Promise<{ needsCaller: boolean }> => {
      const path = this.project.own(file);
      const slicer = path && (await slicerOf(path));
      if (!slicer) return { needsCaller: true };
      const [name, parts] = [this.project.nameOf(path), slicer.partsAt(line, isWrapping)];
      entries.push(...(parts.length ? parts.map((part) => `${name}#${part}`) : [name]));
      return (parts.length ? this.sliceOf(slicer, path, parts) : undefined) ?? { needsCaller: true };
    };
    for (const place of definitions) await add(place, false);
    for (const [i, place] of stack.entries()) if (!(await add(place, i === 0)).needsCaller) break;
    return entries;
  }

  /** Maps each file's name to the digest of what counts in it. An imported file counts as a whole. */
  async digestsOf(entries: readonly string[]): Promise<Map<string, string>> {
    const digests = new Map<string, string>();
    const whole = new Set<string>();
    const parsed = [...new Set(entries)].sort().map((entry) => ENTRY.exec(entry)!);
    for (const [name, group] of groupBy(parsed, ([, name]) => name!)) {
      const [path, parts] = [this.project.pathOf(name), group.flatMap(([, , part]) => part ?? [])];
      const slicer = parts.length === group.length ? await slicerOf(path) : undefined;
      const slice = slicer && this.sliceOf(slicer, path, parts);
      if (!slice) whole.add(path);
      else {
        digests.set(name, digestOf([parts, slice.text]));
        for (const imported of this.importsIn(slice.text, path)) whole.add(imported);
      }
    }
    for (const path of whole) {
      const text = readSource(path);
      if (text === undefined) continue;
      digests.set(this.project.nameOf(path), digestOf(text));
      this.python.learnFolders(text, path);
      for (const imported of this.importsIn(text, path)) whole.add(imported);
    }
    return digests;
  }

  private sliceOf(slicer: Slicer, path: string, parts: readonly string[]): Slice | undefined {
    const local = new Map<string, boolean>();
    this.python.learnFolders(slicer.text, path);
    return slicer.slice(parts, (statement) =>
      ensure(local, statement, () => this.importsIn(statement, path).length > 0),
    );
  }

  private importsIn(code: string, path: string): string[] {
    // A program may have no extension, and name its interpreter instead.
    const interpreter = /^#!.*/.exec(code)?.[0] ?? "";
    if (isPython(path) || /python|\buv\b/.test(interpreter)) return this.python.in(code, path);
    return isJavaScript(path) || /\b(?:node|tsx|bun|deno)\b/.test(interpreter)
      ? javascriptImports(code, path, this.project)
      : [];
  }
}

async function slicerOf(path: string): Promise<Slicer | undefined> {
  const text = readSource(path);
  if (text === undefined) return undefined;
  const { Slicer } = await import("./slices/slicer.js");
  if (slicers.get(path)?.text !== text) slicers.set(path, new Slicer(path, text));
  return slicers.get(path);
}

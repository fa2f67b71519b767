// Works out from a local MCP server's command where its code begins. Only what is run counts. The arguments that follow
// it are left alone, since they name the server's data.
import { existsSync, realpathSync } from "node:fs";
import { basename, delimiter, dirname, extname, isAbsolute, join, resolve } from "node:path";
import { parse as parseToml } from "smol-toml";
import { objectOf, textOf } from "../../adapters/fields.js";
import type { Json } from "../../core/json.js";
import { Arguments, byWord, programOf } from "../../engine/shell/command.js";
import { isShell, unwrap } from "../../engine/shell/wrappers.js";
import { wordSet } from "../../engine/verbs.js";
import { installedPackage, javascriptImports, manifestIn, modulesAt } from "./imports/javascript.js";
import { PythonImports } from "./imports/python.js";
import { foldersUp, isFile, type ProjectFiles, readSource, sourcesUnder } from "./project-files.js";
import { commandsIn } from "./shell-commands.js";

/** A script may start itself, so no more commands than this are followed. */
const MAX_COMMANDS = 500;
const NODE_RUNNERS = wordSet("node tsx ts-node ts-node-esm jiti vite-node esno bun deno nodemon");
const PRELOADS = "-r --require --import --loader --experimental-loader --preload";
const NODE_OPTIONS = `${PRELOADS} -e --eval -C --conditions --env-file --tsconfig -P --project --config --cwd
  --disable-warning --watch-path --input-type --max-old-space-size`;
const PACKAGE_MANAGERS = wordSet("npm pnpm yarn bun");
const FOLDER_OPTIONS = "--directory --prefix --dir --cwd -C";
const PACKAGE_RUNNER = /^(?:npx|pnpx|bunx|uvx|pipx|npm|pnpm|yarn|bun|docker|podman)$/;
/** The imports of these languages are not followed, so all their files near the program count. */
const OTHER_LANGUAGES = byWord({ ruby: "rb", php: "php", perl: "pl", go: "go", cargo: "rs", dotnet: "cs" });

export class ServerCode {
  /** These are the real paths of the files at which the server's code begins. */
  readonly files = new Set<string>();
  readonly modulePath = new Set<string>();
  /** This maps each installed package that is run to its version, or to null if that is not known. */
  readonly packages = new Map<string, string | null>();
  private commands = 0;

  constructor(private readonly project: ProjectFiles) {}

  follow(words: readonly string[], cwd: string): void {
    const [first, ...args] = words;
    if (first === undefined || ++this.commands > MAX_COMMANDS) return;
    if (/^\w+=/.test(first)) {
      this.learnVariables([first], cwd);
      this.follow(args, cwd);
      return;
    }
    const program = programOf(first);
    if (/[\\/]|\.\w+$/.test(first) && this.addProgram(first, args, cwd)) return;
    if (program === "python") this.followPython(args, cwd);
    else if (PACKAGE_MANAGERS.has(program) && this.followTask(args, cwd)) return;
    else if (this.followWrapper(program, args, cwd)) return;
    else if (NODE_RUNNERS.has(program)) this.followNode(args, cwd);
    else if (program === "mcp" || program === "fastmcp") this.followPythonApp(args, cwd);
    else if (OTHER_LANGUAGES.has(program)) this.followOther(OTHER_LANGUAGES.get(program)!, args, cwd);
    else this.followInstalled(first, cwd);
  }

  private learnVariables(words: readonly string[], cwd: string): void {
    for (const word of words.filter((one) => one.startsWith("PYTHONPATH=")))
      for (const folder of word.slice("PYTHONPATH=".length).split(delimiter)) this.modulePath.add(resolve(cwd, folder));
  }

  private own(word: string, cwd: string): string | undefined {
    return this.project.own(resolve(cwd, word), !isAbsolute(word) && this.project.has(cwd));
  }

  /** Adds a program if it is a text file of the project, and tells whether it is. A binary differs by machine. */
  private addProgram(word: string, args: readonly string[], cwd: string, isScript = false): boolean {
    const path = this.own(word, cwd);
    const text = path && readSource(path);
    if (!path || text === undefined || isInPythonEnvironment(path)) return false;
    const isNew = this.files.size < this.files.add(path).size;
    if (isNew && (isScript || /\.(?:ba|z)?sh$/.test(path) || /^#!.*\b(?:ba|z|da)?sh\b/.test(text)))
      this.followScript(text, cwd, dirname(path), args);
    return true;
  }

  private followScript(script: string, cwd: string, home = cwd, args: readonly string[] = []): void {
    for (const command of commandsIn(script, cwd, home, args)) this.follow(command.words, command.cwd);
  }

  private followWrapper(program: string, args: readonly string[], cwd: string): boolean {
    const words = program === "uv" ? withInterpreter(args) : args;
    const [inner] = unwrap({ program, args: words, place: { cwd } })?.commands ?? [];
    if (typeof inner === "string") this.followScript(inner, cwd);
    if (typeof inner !== "object") return inner !== undefined;
    const own = words.slice(0, words.length - inner.length);
    const options = new Arguments(own, `${FOLDER_OPTIONS} --from --package --spec`);
    const folder = resolve(cwd, options.value(FOLDER_OPTIONS) ?? ".");
    this.learnVariables(own, folder);
    if (isShell(program) && this.addProgram(inner[0]!, inner.slice(1), folder, true)) return true;
    const found = this.files.size + this.packages.size;
    this.follow(inner, folder);
    if (found === this.files.size + this.packages.size && PACKAGE_RUNNER.test(program))
      this.addPackage(options.value("--from --package --spec") ?? inner[0]!, folder);
    return true;
  }

  /** Follows `npm run NAME` and its like, and tells whether the package has such a script. */
  private followTask(args: readonly string[], cwd: string): boolean {
    const options = new Arguments(args, `${FOLDER_OPTIONS} -w --workspace -F --filter`);
    const [name = "", ...rest] = options.operands.slice(/^run(?:-script)?$/.test(options.operands[0] ?? "") ? 1 : 0);
    const member = options.value("-w --workspace -F --filter");
    const start = resolve(cwd, options.value(FOLDER_OPTIONS) ?? ".");
    const home = member ? (installedPackage(member, start) ?? resolve(start, member)) : start;
    const folder = foldersUp(home).find((one) => isFile(join(one, "package.json"))) ?? home;
    const script = textOf(objectOf(manifestIn(folder).scripts)[name]);
    if (script) this.followScript(`${script} "$@"`, folder, folder, rest);
    return Boolean(script);
  }

  private followNode(args: readonly string[], cwd: string): void {
    const options = new Arguments(args, NODE_OPTIONS, true);
    const [script, ...rest] = options.rest;
    const code = [...options.values(PRELOADS).map((name) => `import "${name}"`), ...options.values("-e --eval")];
    for (const path of javascriptImports(code.join("\n"), join(cwd, "[eval]"), this.project)) this.files.add(path);
    if (script === undefined || options.has("-e --eval")) return;
    if (script === "run" || script === "watch") return void this.followNode(rest, cwd);
    const paths = modulesAt(resolve(cwd, script));
    const own = paths.flatMap((path) => this.project.own(path, !isAbsolute(script) && this.project.has(cwd)) ?? []);
    for (const path of own) this.files.add(path);
    if (own.length || !paths[0]) return;
    const { name } = this.packageAround(paths[0]) ?? {};
    if (name && NODE_RUNNERS.has(name)) this.followNode(rest, cwd);
    else this.addPackageAround(paths[0]);
  }

  private followPython(args: readonly string[], cwd: string): void {
    const options = new Arguments(args, "-W -X -c", true);
    const [target = "", ...rest] = options.rest;
    if (options.has("-c")) this.addImports(options.value("-c")!, cwd);
    else if (!options.has("-m")) [target, join(target, "__main__.py")].some((word) => this.addProgram(word, rest, cwd));
    else if (!this.addImports(`import ${target}.__main__`, cwd)) this.follow([target.split(".")[0]!, ...rest], cwd);
  }

  /** Follows `fastmcp run server.py:app`. */
  private followPythonApp(args: readonly string[], cwd: string): void {
    const file = args.map((arg) => arg.replace(/(?<=\.py):[\w.]+$/, "")).find((arg) => arg.endsWith(".py"));
    if (file) this.addProgram(file, [], cwd);
  }

  private addImports(code: string, cwd: string): boolean {
    const paths = new PythonImports(this.project, [...this.modulePath]).in(code, join(cwd, "[eval]"));
    for (const path of paths) this.files.add(path);
    return paths.length > 0;
  }

  private followOther(extension: string, args: readonly string[], cwd: string): void {
    const script = args.find((arg) => extname(arg) === `.${extension}`);
    const start = script ? dirname(resolve(cwd, script)) : cwd;
    const module = foldersUp(start).find((one) => ["go.mod", "Cargo.toml"].some((name) => isFile(join(one, name))));
    const folder = module && this.project.has(module) ? module : start;
    if ((!script && !args.includes("run")) || !this.project.has(folder)) return;
    for (const path of sourcesUnder(folder, [extension])) this.addProgram(path, [], cwd);
  }

  /** Follows a program that an installed package gives, which may be one of the project's own. */
  private followInstalled(word: string, cwd: string): void {
    const name = basename(word).replace(/\.(?:exe|cmd)$/, "");
    for (const folder of this.project.pythonProjectFolders()) {
      const target = textOf(pythonScriptsIn(folder)[name]);
      if (target && this.addImports(`import ${target.split(":")[0]}`, folder)) return;
    }
    const links = /[\\/]/.test(word)
      ? [resolve(cwd, word)]
      : foldersUp(cwd).map((one) => join(one, "node_modules", ".bin", name));
    const program = links.find(isFile);
    if (program && !this.addProgram(program, [], cwd)) this.addPackageAround(realpathSync(program));
  }

  private packageAround(path: string): { name?: string; version?: string } | undefined {
    const folder = /^.*[\\/]node_modules[\\/](?:@[^\\/]+[\\/])?[^\\/.][^\\/]*/.exec(path)?.[0];
    const { name, version } = folder ? manifestIn(folder) : {};
    return folder ? { name: textOf(name), version: textOf(version) } : undefined;
  }

  /** A package outside the project, such as a global one, may have another version on each machine. */
  private addPackageAround(path: string): void {
    const { name, version = null } = this.packageAround(path) ?? {};
    const home = path.slice(0, path.search(/[\\/]node_modules[\\/]/));
    if (name) this.packages.set(name, this.project.has(home) ? version : null);
  }

  /** Adds a package that is named as in `shop@1.2.0` or `shop==1.2.0`. */
  private addPackage(specifier: string, cwd: string): void {
    const [, name, wanted] = /^((?:@[\w.-]+\/)?\w[\w.-]*)(?:(?:@|==)(.+))?$/.exec(specifier) ?? [];
    if (!name) return;
    const folder = wanted ? undefined : installedPackage(name, cwd);
    const { bin } = folder ? manifestIn(folder) : {};
    const program = textOf(bin) ?? textOf(Object.values(objectOf(bin))[0]);
    if (folder && program && !this.addProgram(join(folder, program), [], cwd))
      this.addPackageAround(join(folder, program));
    else if (!program) this.packages.set(name, /^\d+\.\d+\.\d/.test(wanted ?? "") ? wanted! : null);
  }
}

/** `uv run -m shop` leaves the interpreter out. */
function withInterpreter(args: readonly string[]): readonly string[] {
  const at = args.findIndex((arg) => /^(?:-m|--module|python[\d.]*|.*\.py)$/.test(arg));
  return args[at]?.startsWith("-") ? [...args.slice(0, at), "python", "-m", ...args.slice(at + 1)] : args;
}

/** The scripts of a virtual environment hold its absolute path. */
function isInPythonEnvironment(path: string): boolean {
  return ["pyvenv.cfg", "conda-meta"].some((marker) => existsSync(join(dirname(path), "..", marker)));
}

function pythonScriptsIn(folder: string): Record<string, Json | undefined> {
  try {
    const { project, tool } = parseToml(readSource(join(folder, "pyproject.toml")) ?? "") as Record<string, Json>;
    return { ...objectOf(objectOf(objectOf(tool).poetry).scripts), ...objectOf(objectOf(project).scripts) };
  } catch {
    return {};
  }
}

// This module unwraps programs that start others. `timeout 60 uv run python -m pytest` does what `pytest` does.
import { wordSet } from "../verbs.js";
import { Arguments, byWord, type Command } from "./command.js";
import { pathsFound } from "./files.js";
import { samplesOf, UNKNOWN } from "./places.js";
import { isVerifier, TASK_OPTIONS } from "./verifying.js";

export interface Wrapped {
  /** Each command is a script, or a program with its arguments. */
  commands: (string | readonly string[])[];
  cwd?: string;
  /** This is true if the wrapper has no effect of its own. */
  isTransparent: boolean;
  /** This is true if the wrapper reads standard input itself, and so does not pass it on. */
  takesStdin?: boolean;
}

interface Wrapper {
  /** If the wrapper has subcommands, these are the ones that start a program. */
  after?: string;
  /** These options take a value. */
  valued?: string;
  /** These options name the folder to work in. */
  folder?: string;
  /** This many of the wrapper's own operands come before the program. */
  skips?: number;
}

const SHELLS = wordSet("sh bash zsh dash ksh ash fish source .");
const CONTAINER_OPTIONS = `-e --env --env-file -u --user -w --workdir -v --volume -p --publish --name --network --entrypoint
  --platform --mount -f --file --profile --project-name -n --namespace -c --container --context`;
/** A command on another machine gets this folder, so that its relative paths are outside the project. */
const REMOTE = "/var/remote";

const WRAPPERS = byWord<Wrapper>({
  "nohup exec builtin command busybox setsid unbuffer winpty chronic caffeinate corepack cross-env c8 nyc": {},
  "sudo doas": { valued: "-u --user -g --group -h -p -C -D --chdir", folder: "-D --chdir" },
  env: { valued: "-u --unset -C --chdir", folder: "-C --chdir" },
  "timeout gtimeout": { valued: "-s --signal -k --kill-after", skips: 1 },
  "nice ionice watch": { valued: "-n -c --interval" },
  time: { valued: "-f -o" },
  stdbuf: { valued: "-i -o -e" },
  flock: { valued: "-w", skips: 1 },
  "xvfb-run": { valued: "-s -n" },
  "npx pnpx bunx uvx": { valued: "-p --package --from --with --python" },
  npm: { after: "exec x", valued: "-p --package -w --workspace --prefix" },
  "pnpm yarn bun": { after: "exec dlx x", valued: "-C --dir --cwd -F --filter --package" },
  "uv poetry pipenv pdm pipx rye pixi": {
    after: "run",
    valued: "--with --python -p --project --directory --extra --group --package --env-file --spec -e -C",
  },
  "conda mamba micromamba": { after: "run", valued: "-n --name -p --prefix --cwd" },
  bundle: { after: "exec" },
  coverage: { after: "run", valued: "--source --rcfile --include --omit" },
  "docker podman docker-compose kubectl oc": { after: "exec run", valued: CONTAINER_OPTIONS, skips: 1 },
});

export function isShell(program: string): boolean {
  return SHELLS.has(program);
}

export function unwrap(command: Command): Wrapped | undefined {
  const { program, args, stdin } = command;
  if (SHELLS.has(program) || program === "su") return shellScript(command);
  switch (program) {
    case "eval":
      return transparent(args.join(" "));
    case "trap":
      return transparent(args[0] ?? "");
    case "powershell":
    case "pwsh":
    case "cmd": {
      const start = args.findIndex((arg) => /^(?:-c|-command|\/c)$/i.test(arg));
      return start < 0 ? undefined : transparent(args.slice(start + 1).join(" "));
    }
    case "python": {
      const options = new Arguments(args, "-W -X -c", true);
      return options.has("-m") && options.rest.length ? transparent(options.rest) : undefined;
    }
    case "ssh": {
      const [, ...words] = new Arguments(args, "-b -c -D -E -F -i -J -L -l -o -p -R -S -W", true).rest;
      return {
        commands: [words.join(" ") || (stdin ?? "")],
        cwd: REMOTE,
        isTransparent: false,
        takesStdin: !words.length,
      };
    }
    case "xargs": {
      const options = new Arguments(args, "-a -d -E -I -L -n -P -s", true);
      const mark = options.value("-I");
      const items = samplesOf(command.place, (stdin?.trim() || UNKNOWN).split(/\s+/));
      const commands = mark ? items.map((item) => filled(options.rest, mark, item)) : [[...options.rest, ...items]];
      return { commands: options.rest.length ? commands : [], isTransparent: true, takesStdin: true };
    }
    case "yarn":
    case "pnpm":
    case "bun": {
      const { rest } = new Arguments(args, TASK_OPTIONS, true);
      const words = rest[0] === "run" ? rest.slice(1) : rest;
      if (isVerifier(words[0] ?? "")) return transparent(words);
      break;
    }
    case "find":
      return findExecCommands(command);
    case "command":
      if (/^-[vV]$/.test(args[0] ?? "")) return transparent([":"]);
  }
  const wrapper = WRAPPERS.get(program);
  return wrapper && afterOptions(command, wrapper);
}

function transparent(command: string | readonly string[]): Wrapped {
  return { commands: [command], isTransparent: true };
}

function filled(words: readonly string[], mark: string, path: string): string[] {
  return words.map((word) => word.split(mark).join(path.slice(0, 200)));
}

function shellScript({ program, args, stdin }: Command): Wrapped | undefined {
  if (program === "su") return transparent(new Arguments(args, "-c --command").value("-c --command") ?? "");
  const options = new Arguments(args, "-o -O", true);
  const [first] = options.rest;
  if (options.has("-n")) return undefined;
  if (options.has("-c")) {
    // The words after the script are its `$0`, `$1` and so on.
    const operand = options.rest[2] ?? options.rest[1];
    return transparent(
      operand && /^[\w./*-]{1,200}$/.test(operand) ? (first ?? "").replace(/\$[01@]/g, operand) : (first ?? ""),
    );
  }
  if (first === undefined || first === "-" || options.has("-s"))
    return stdin === undefined ? undefined : { ...transparent(stdin), takesStdin: true };
  return program === "source" || program === "." ? undefined : transparent(options.rest);
}

function findExecCommands(command: Command): Wrapped {
  const commands: string[][] = [];
  const paths = samplesOf(command.place, pathsFound(command));
  let words: string[] | undefined;
  for (const arg of [...command.args, ";"]) {
    if (!words) words = /^-(?:exec|ok)(?:dir)?$/.test(arg) ? [] : undefined;
    else if (arg !== ";" && arg !== "+") words.push(arg);
    else {
      for (const path of words.includes("{}") ? paths : paths.slice(0, 1)) commands.push(filled(words, "{}", path));
      words = undefined;
    }
  }
  return { commands, isTransparent: false };
}

function afterOptions({ program, args }: Command, { after, valued, folder, skips = 0 }: Wrapper): Wrapped | undefined {
  const past = (words: readonly string[]): readonly string[] => new Arguments(words, valued, true).rest;
  let words = past(args);
  if (after) {
    if (words[0] === "compose" || words[0] === "tool") words = past(words.slice(1));
    if (!after.split(" ").includes(words[0] ?? "")) return undefined;
    words = past(words.slice(1));
  }
  if (skips) words = past(words.slice(skips));
  const start = words.findIndex((word) => !/^\w+=/.test(word));
  if (start < 0) return undefined;
  words = words.slice(start);
  const cwd = folder && new Arguments(args, valued, true).value(folder);
  return { ...transparent(program === "watch" ? words.join(" ") : words), cwd };
}

// Works out what a server's command line runs.
import { isSecretHeader } from "../../../core/redaction/secret-names.js";
import type { Server } from "../server.js";

export interface Artefact {
  kind: "package" | "image";
  /** The name does not include the version. */
  name: string;
  isPinned: boolean;
}

const RUNNER =
  /(?:^|[ /\\])(npx|bunx|pnpx|bun x|(?:pnpm|yarn) dlx|npm exec|uvx|uv tool run|pipx run|(?:docker|podman)(?:\.exe)?(?: (?:container|-\S+(?: [^\s-]\S*)?)){0,4} run)(?:\.cmd|\.exe)? (.*)/is;
const CONTAINER = /^(?:docker|podman)/i;
const PACKAGE_FLAG = /^(?:--package|--from|--spec)$/;
const RUNNER_FLAG_WITH_VALUE =
  /^(?:-p|--(?:python|with|registry|index|index-url|extra-index-url|default-index|directory|env-file|cache|prefix))$/;
/** Most of a container's flags take a value. These do not. */
const CONTAINER_SWITCH =
  /^(?:-[itdqP]+|--(?:rm|init|interactive|tty|detach|privileged|read-only|quiet|no-healthcheck))$/;

/** Returns the words of the command line. A command that is passed to a shell as one argument is split too. */
export function commandWords({ program }: Server): string[] {
  return (program?.words ?? []).flatMap((word, i, all) =>
    i === 0 || /^(?:-l?c|\/c)$/i.test(all[i - 1]!) ? word.trim().split(/\s+/) : word,
  );
}

/** Unlike `artefactOf`, this also works if a variable names the image. */
export function runsContainer(server: Server): boolean {
  return CONTAINER.test(launchOf(server).runner ?? "");
}

function launchOf(server: Server): { runner?: string; rest?: string } {
  // A space inside an argument must not end it.
  const words = commandWords(server).map((word) => word.replaceAll(" ", "_"));
  const [, runner, rest] = RUNNER.exec(words.join(" ")) ?? [];
  return { runner, rest };
}

/** Returns the package or image that is fetched when the server starts. */
export function artefactOf(server: Server): Artefact | undefined {
  const { runner, rest } = launchOf(server);
  if (!runner) return undefined;
  const isImage = CONTAINER.test(runner);
  const words = rest!
    .split(" ")
    .flatMap((word) => (PACKAGE_FLAG.test(word.split("=")[0]!) ? word.replace("=", " ").split(" ") : word));
  if (words.includes("--no-install")) return undefined;
  const takesValue = (flag = ""): boolean => {
    if (!/^-[\w-]+$/.test(flag)) return false;
    if (isImage) return !CONTAINER_SWITCH.test(flag);
    // A secret must not be taken for the package, whose name is shown.
    return isSecretHeader(flag) || (RUNNER_FLAG_WITH_VALUE.test(flag) && !(flag === "-p" && runner === "npx"));
  };
  const spec = words.find((word, i) => !word.startsWith("-") && !takesValue(words[i - 1]));
  if (!spec || /^(?:[./~$]|\w:\\|file:)/.test(spec)) return undefined;
  if (isImage)
    return {
      kind: "image",
      name: spec.replace(/(?::[\w.-]+)?(?:@.*)?$/, ""),
      isPinned: /@sha256:|:[\w.-]*\d[\w.-]*$/.test(spec),
    };
  const name = spec.includes("://") ? spec.replace(/(?<=:\/\/)[^/]*@/, "") : spec.replace(/(?<=.)[@=<>~].*/, "");
  return { kind: "package", name, isPinned: /@v?\d+\.\d+\.\d+[\w.+-]*$|==\d[\w.+]*$|[@#][\da-f]{40}\b/.test(spec) };
}

/** Returns a key that two entries share if they run the same program, even on different data. */
export function programKey(server: Server): string | undefined {
  // Behind a bridge such as mcp-remote, the program is the one at the URL.
  const url = server.endpoint?.url ?? server.program?.words.find((word) => /^https?:/.test(word));
  if (url) return url.replace(/[?#].*/s, "");
  const [command, ...args] = server.program?.words ?? [];
  const isInterpreter =
    /(?:^|[/\\])(?:node|bun|deno|tsx|python[\d.]*|py|ruby|java|dotnet|uv|sh|bash|cmd)(?:\.exe)?$/.test(command ?? "");
  if (!isInterpreter) return artefactOf(server)?.name ?? command;
  return (
    artefactOf(server)?.name ??
    args.find((word) => /\.(?:[cm]?[jt]s|py|rb|jar|dll|sh)$|mcp/.test(word)) ??
    args.join(" ")
  );
}

// This module recognises commands that verify the work: tests, linters, type checkers and builds.
import { wordSet } from "../verbs.js";
import { Arguments, byWord, type Command } from "./command.js";
import { type Effect, runs } from "./effect.js";
import { isTestPath } from "./places.js";

type Purpose = NonNullable<Effect["purpose"]>;

const PROGRAMS = byWord<Purpose>({
  "pytest unittest nose2 nosetests tox nox jest vitest mocha ava tap jasmine karma rspec phpunit pest ctest bats behave":
    "test",
  [`eslint oxlint stylelint flake8 pylint pyflakes pycodestyle rubocop golangci-lint staticcheck shellcheck hadolint
    yamllint markdownlint actionlint phpcs swiftlint ktlint`]: "lint",
  "tsc tsgo vue-tsc svelte-check mypy pyright basedpyright phpstan psalm": "types",
  "py_compile compileall ninja javac gcc g++ clang clang++ rustc webpack tsup": "build",
});
/** These verify with `--check`, and otherwise rewrite files. */
const FORMATTERS = wordSet("prettier black isort rustfmt");
const SUBCOMMANDS = new Map<string, Purpose>([
  ...["cargo check", "ty check", "deno check", "flow check"].map((text) => [text, "types"] as const),
  ...["cypress run", "cargo nextest", "mvn verify", "gradle check", "make check"].map(
    (text) => [text, "test"] as const,
  ),
  ...["mvn package", "mvn install", "gradle assemble", "make all"].map((text) => [text, "build"] as const),
  ...["biome ci", "pre-commit run", "terraform validate"].map((text) => [text, "lint"] as const),
]);
/** The first operand of these names a task. */
const TASK_RUNNERS = wordSet(`
  npm pnpm yarn bun deno make just task rake mix cargo go dotnet swift zig mvn gradle sbt bazel turbo nx lerna composer
  hatch flutter dart stack cabal rails manage.py setup.py django django-admin artisan playwright ruff biome ty flow cypress
  pre-commit terraform vite next ng react-scripts xcodebuild meson`);
const RUNS_SEVERAL_TASKS = wordSet("make mvn gradle rake sbt turbo");
const PACKAGE_SCRIPTS = wordSet("npm pnpm yarn bun");
export const TASK_OPTIONS =
  "-C --dir --cwd --prefix -w --workspace -F --filter -f --file --manifest-path -pl -P -p -x --directory";

export function verificationEffects({ program, args }: Command): Effect[] | undefined {
  const found = (text: string, purpose: Purpose): Effect[] => [{ kind: "tests", text, purpose }];
  const purpose = PROGRAMS.get(program);
  const onlyLists = args.some((arg) =>
    /^--(?:co|collect-only|list|listTests|list-tests|no-run|showConfig|init)$/.test(arg),
  );
  if (purpose) return onlyLists ? [] : found(program, purpose);
  if (FORMATTERS.has(program))
    return args.some((arg) => /^--check/.test(arg)) ? found(`${program} --check`, "lint") : undefined;
  if (program === "node" && args.includes("--test")) return found("node --test", "test");
  if (program === "cmake" && args.includes("--build")) return found("cmake --build", "build");
  if (!TASK_RUNNERS.has(program)) return undefined;
  const tasks = tasksOf(program, args);
  if (program === "make" && !tasks.length) return found("make", "build");
  if (/^(?:fmt|format)$/.test(tasks[0] ?? ""))
    return args.includes("--check") ? found(`${program} ${tasks[0]} --check`, "lint") : runs(`${program} ${tasks[0]}`);
  const effects = tasks.flatMap((task) => {
    const kind = SUBCOMMANDS.get(`${program} ${task}`) ?? purposeOfTask(task);
    // `npm run test` is `npm test`, and npm's other scripts need the `run`.
    return kind ? found(`${program}${program === "npm" && task !== "test" ? " run" : ""} ${task}`, kind) : [];
  });
  return effects.length ? (onlyLists ? [] : effects) : undefined;
}

/** Recognises a test script of the project's own, such as `./run_tests.sh` or `tests/runtests.py`. */
export function testScriptEffects(path: string): Effect[] | undefined {
  const isTest =
    /(?:^|\/)(?:run[-_]?(?:all[-_])?)?tests?\.\w+$|\/(?:run[-_]?)?tests?$/.test(path) &&
    !/^\/(?:usr\/)?bin\//.test(path);
  return isTest || (/\.\w+$/.test(path) && isTestPath(path.split("/").slice(-2).join("/")))
    ? [{ kind: "tests", text: "a test script", purpose: "test" }]
    : undefined;
}

function tasksOf(program: string, args: readonly string[]): string[] {
  // To pnpm, `-w` means the workspace's root, and takes no value.
  const { operands } = new Arguments(program === "pnpm" ? args.filter((arg) => arg !== "-w") : args, TASK_OPTIONS);
  const words = operands.filter((word) => /^:?[a-z][\w:.-]{0,60}$/i.test(word));
  if (program === "yarn" && words[0] === "workspace") words.splice(0, 2);
  if (
    /^(?:run|run-script|task)$/.test(words[0] ?? "") &&
    (PACKAGE_SCRIPTS.has(program) || /^(?:deno|turbo|lerna|composer|hatch)$/.test(program))
  )
    words.shift();
  if (program === "npm" && /^(?:t|tst)$/.test(words[0] ?? "")) return ["test"];
  return words
    .slice(0, RUNS_SEVERAL_TASKS.has(program) ? undefined : 1)
    .map((task) => (program === "gradle" ? task.split(":").at(-1)! : task));
}

function purposeOfTask(task: string): Purpose | undefined {
  const words = task
    .replace(/([a-z])([A-Z])/g, "$1 $2")
    .toLowerCase()
    .split(/[^a-z\d]+/);
  const has = (pattern: RegExp): boolean => words.some((word) => pattern.test(word));
  if (has(/^(?:deploy|publish|release|clean|install|seed|setup|reset|drop)$/) || task.includes(".")) return undefined;
  if (has(/^(?:build|compile)$/)) return "build";
  if (has(/^(?:tests?|spec|e2e|coverage|unittest)$/)) return "test";
  if (has(/^(?:typecheck|types?|tsc|mypy)$/)) return "types";
  return has(/^(?:lint|clippy|vet|check|analyze)$/) ? "lint" : undefined;
}

/** Tells whether a name, as in `yarn jest`, is a known verifying program and not a package script. */
export function isVerifier(program: string): boolean {
  return PROGRAMS.has(program) || FORMATTERS.has(program) || /^(?:playwright|biome|cypress)$/.test(program);
}

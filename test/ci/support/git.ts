import { execFileSync } from "node:child_process";

const IDENTITY = Object.fromEntries(
  ["AUTHOR", "COMMITTER"].flatMap((role) => [
    [`GIT_${role}_NAME`, "Test"],
    [`GIT_${role}_EMAIL`, "test@example.com"],
  ]),
);
/** This environment keeps the machine's own git settings out of the tests. */
export const GIT_ENV = {
  PATH: process.env.PATH,
  GIT_CONFIG_GLOBAL: "/dev/null",
  GIT_CONFIG_NOSYSTEM: "1",
  ...IDENTITY,
};

export function gitIn(cwd, args, { input, env } = {}) {
  const options = { cwd, input, env: { ...GIT_ENV, ...env }, encoding: "utf8", stdio: "pipe" };
  return execFileSync("git", args, options).trimEnd();
}

export const git = (...args) => gitIn(".", args);

export function commitAll(message = "Change") {
  git("add", "--all", ":/");
  git("commit", "--quiet", "--allow-empty", "--message", message);
  return git("rev-parse", "HEAD");
}

export function startRepository() {
  git("init", "--quiet", "--initial-branch", "main");
  return commitAll("Start");
}

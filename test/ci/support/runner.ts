// Runs a workflow's jobs as GitHub would: its conditions and expressions by GitHub's own evaluator, and its scripts in
// bash. Of the actions, it acts out those that the generated workflows use.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { basename, delimiter, join, resolve } from "node:path";
import { data, Evaluator, Lexer, Parser } from "@actions/expressions";
import { parse } from "yaml";
import { GIT_ENV, gitIn } from "./git.js";
import { REPOSITORY } from "./stand-in.js";

function evaluate(expression, contexts) {
  const cancelled = { name: "cancelled", minArgs: 0, maxArgs: 0, call: () => new data.BooleanData(false) };
  const tree = new Parser(new Lexer(expression).lex().tokens, Object.keys(contexts), [cancelled]).parse();
  const values = JSON.parse(JSON.stringify(contexts), data.reviver);
  return new Evaluator(tree, values, new Map([["cancelled", cancelled]])).evaluate().coerceString();
}

const expand = (text, contexts) => String(text).replace(/\${{(.*?)}}/g, (_, inner) => evaluate(inner, contexts));
const expandAll = (table = {}, contexts = {}) =>
  Object.fromEntries(Object.entries(table).map(([key, text]) => [key, expand(text, contexts)]));
const holds = (condition, contexts) => evaluate(`!!(${condition.replace(/^\${{|}}$/g, "")})`, contexts) === "true";

/** Resolves to whether every step succeeded, and to the log. `actions` does the steps that have no script. */
export async function runSteps(steps, contexts, env, { workspace, temp, folder = ".", actions }) {
  const files = ["PATH", "OUTPUT", "STEP_SUMMARY"].map((name) => [`GITHUB_${name}`, join(temp, name)]);
  for (const [, path] of files) writeFileSync(path, "");
  const linesOf = (name) => readFileSync(join(temp, name), "utf8").split("\n").filter(Boolean);
  const result = { code: 0, log: "" };
  contexts.steps = {};
  for (const step of steps) {
    if (step.if ? !holds(step.if, contexts) : result.code) continue;
    if (step.uses) {
      actions[step.uses.split("@")[0]](expandAll(step.with, contexts));
      continue;
    }
    const PATH = [...linesOf("PATH").reverse(), GIT_ENV.PATH].join(delimiter);
    const npm = { npm_config_offline: "true", npm_config_audit: "false", npm_config_update_notifier: "false" };
    const base = { ...GIT_ENV, ...npm, HOME: temp, RUNNER_TEMP: temp, GITHUB_WORKSPACE: workspace, PATH };
    const child = spawn("bash", ["-e", "-c", expand(step.run, contexts)], {
      cwd: resolve(workspace, expand(step["working-directory"] ?? folder, contexts)),
      env: { ...base, ...Object.fromEntries(files), ...env, ...expandAll(step.env, contexts) },
    });
    const [stdout, stderr, [code]] = await Promise.all([
      child.stdout.toArray(),
      child.stderr.toArray(),
      once(child, "close"),
    ]);
    result.log += Buffer.concat([...stderr, ...stdout]);
    result.code ||= code;
    contexts.steps[step.id] = { outputs: Object.fromEntries(linesOf("OUTPUT").map((line) => line.split("="))) };
  }
  return { ...result, summary: readFileSync(join(temp, "STEP_SUMMARY"), "utf8") };
}

/** Runs each job that an event starts. A pull request runs its own workflows, and other events the default branch's. */
export async function trigger(hub, event_name, event, { pull, secrets = {} } = {}) {
  const sha = pull ? hub.headOf(pull) : hub.tipOf("main");
  const isFork = pull && pull.repo.id !== REPOSITORY.id;
  const results = [];
  for (const path of hub.git("ls-tree", "--name-only", sha, ".github/workflows/").split("\n")) {
    const workflow = parse(hub.git("show", `${sha}:${path}`));
    if (!(event_name in workflow.on)) continue;
    const run = pull ? hub.startRun(basename(path), pull) : { id: hub.id() };
    for (const [name, job] of Object.entries(workflow.jobs)) {
      const granted = Object.entries(job.permissions).map(([scope, level]) => [
        scope.replace("-", "_"),
        isFork ? "read" : level,
      ]);
      const github = { event_name, event, token: hub.issueToken(Object.fromEntries(granted)) };
      if (!holds(job.if, { github })) continue;
      const temp = mkdtempSync(join(hub.folder, "runner-"));
      const workspace = join(temp, "shop");
      mkdirSync(workspace);
      writeFileSync(join(temp, "event.json"), JSON.stringify(event));
      const ref = pull ? `refs/pull/${pull.number}/merge` : "refs/heads/main";
      const env = {
        ...hub.env(undefined),
        CI: "true",
        GITHUB_ACTIONS: "true",
        GITHUB_EVENT_NAME: event_name,
        GITHUB_EVENT_PATH: join(temp, "event.json"),
        GITHUB_REF: ref,
        GITHUB_BASE_REF: pull?.base ?? "",
        // For a pull request this is a merge commit, and not its head.
        GITHUB_SHA: pull ? "f".repeat(40) : sha,
        GITHUB_RUN_ID: String(run.id),
        GITHUB_WORKFLOW_REF: `${REPOSITORY.full_name}/${path}@${ref}`,
      };
      const actions = {
        "actions/checkout"({ ref = sha, "fetch-depth": depth }) {
          gitIn(workspace, ["clone", "--quiet", ...(depth === "0" ? [] : ["--depth=1"]), `file://${hub.origin}`, "."]);
          if (isFork) gitIn(workspace, ["fetch", "--quiet", "origin", `refs/pull/${pull.number}/head`]);
          gitIn(workspace, ["checkout", "--quiet", "--detach", ref]);
        },
        "actions/setup-node"() {},
        "actions/upload-artifact"({ name, path }) {
          if (existsSync(path)) hub.addArtifact(run, name, { [basename(path)]: readFileSync(path) });
        },
      };
      const contexts = { github, runner: { temp }, secrets: isFork ? {} : secrets };
      const place = { workspace, temp, folder: workflow.defaults?.run["working-directory"], actions };
      const result = await runSteps(job.steps, contexts, env, place);
      hub.checks.push({ name, head_sha: sha, conclusion: result.code ? "failure" : "success" });
      results.push({ name, ...result });
    }
    run.status = "completed";
  }
  return results;
}

export function openOrPush(hub, pull) {
  const event = { pull_request: { number: pull.number, head: { sha: hub.headOf(pull), ref: pull.branch } } };
  return trigger(hub, "pull_request", event, { pull });
}

export function commentEvent(hub, pull, body, user = { login: "maria", type: "User" }) {
  const { issue, ...comment } = hub.addComment(pull.number, body, user);
  return { action: "created", issue: { number: pull.number, pull_request: { url: "" } }, comment };
}

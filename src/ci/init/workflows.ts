// Writes the text of the GitHub workflows that `init` generates.

import { LAST_CHECK } from "../../project/store/checks.js";
import { APPROVE_COMMENT, ARTIFACT, gateName, gateWorkflow } from "../github/names.js";
import { ACTIONS, type Setup } from "./steps.js";
import { indented, scalar } from "./yaml.js";

export interface WorkflowPlan extends Setup {
  /** The project's path in the repository. */
  folder: string;
  defaultBranch: string;
  keys: readonly string[];
  budget: number;
  tokenService: string | undefined;
}

const expression = (text: string): string => `\${{ ${text} }}`;
const secret = (name: string): string => `${name}: ${expression(`secrets.${name}`)}`;
const TOKEN = `AGENTDIFF_GITHUB_TOKEN: ${expression("github.token")}`;
const EVEN_AFTER_FAILURE = `if: ${expression("!cancelled()")}`;

export function gateWorkflowText(plan: WorkflowPlan): string {
  const { agentdiff, budget } = plan;
  const name = gateName(plan.folder);
  // A branch filter is a pattern, so its special characters are escaped.
  const branch = scalar(plan.defaultBranch.replace(/[+!]/g, "\\$&"));
  // With this variable, the agent could ask the token service for the bot's token.
  const withoutIdToken = plan.tokenService ? "env -u ACTIONS_ID_TOKEN_REQUEST_TOKEN " : "";
  const keys = plan.keys.map(secret);
  return `# Gates pull requests on how the agent behaves. Make ${name} a required check.
name: ${name}

on:
  pull_request:
  push:
    branches: [${branch}]

permissions: {}

concurrency:
  group: ${expression("github.workflow")}-${expression("github.ref")}
  cancel-in-progress: true
${defaults(plan)}
jobs:
  # An approval turns this job's check green, so keep other tests out of it.
  ${name}:
    if: github.event_name == 'pull_request'
    runs-on: ubuntu-latest
    timeout-minutes: 30
    permissions:
      contents: read
      pull-requests: write
    steps:
      - uses: ${ACTIONS.checkout}
        with:
          # The commit that is reviewed, and that an approval builds on.
          ref: ${expression("github.event.pull_request.head.sha")}
          fetch-depth: 0
          persist-credentials: false
${indented(plan.withAgent, 6)}
      - name: Check the agent
        env:
          PR: ${expression("github.event.pull_request.number")}
          AGENTDIFF_STORE: ${expression("runner.temp")}/agentdiff
${indented([TOKEN, "# Only a live run needs a key.", ...keys], 10)}
        run: ${agentdiff} check --budget ${budget} --pr "$PR" --base-ref "refs/remotes/origin/$GITHUB_BASE_REF"
      - name: Keep the runs for an approval
        ${EVEN_AFTER_FAILURE}
        uses: ${ACTIONS.upload}
        with:
          name: ${ARTIFACT}
          path: ${expression("runner.temp")}/agentdiff/${LAST_CHECK}
          if-no-files-found: ignore
          overwrite: true
          retention-days: 14

  # After a harmless change is merged, new cassettes make later checks free again.
  ${name}-cassettes:
    if: github.event_name == 'push'
    runs-on: ubuntu-latest
    timeout-minutes: 30
    permissions:
${indented(botPermissions(plan), 6)}
    steps:
      - uses: ${ACTIONS.checkout}
        with:
          # A control is a checkout of an earlier commit.
          fetch-depth: 0
          persist-credentials: false
${indented(plan.withAgent, 6)}
      - name: Check the agent
        env:
${indented(keys, 10)}
        run: ${withoutIdToken}${agentdiff} check --budget ${budget} --refresh-cassettes
      - name: Commit the cassettes of the scenarios that passed
        ${EVEN_AFTER_FAILURE}
        env:
${indented(botVariables(plan), 10)}
        run: ${agentdiff} github refresh
`;
}

export function approveWorkflowText(plan: WorkflowPlan): string {
  const name = gateName(plan.folder);
  return `# Answers "${APPROVE_COMMENT}" on a pull request. It works once it is on the default branch.
name: ${name}-approve

on:
  issue_comment:
    types: [created]

permissions: {}
${defaults(plan)}
jobs:
  approve:
    # This only saves a runner. The command checks it all again, and the commenter's access too.
    if: >-
      github.event.issue.pull_request &&
      github.event.comment.user.type == 'User' &&
      startsWith(github.event.comment.body, '${APPROVE_COMMENT}')
    concurrency:
      group: ${expression("github.workflow")}-${expression("github.event.issue.number")}
    runs-on: ubuntu-latest
    timeout-minutes: 15
    permissions:
${indented(["actions: read", "checks: write", "statuses: write", ...botPermissions(plan)], 6)}
    steps:
      # The default branch. Never check out the pull request here: this job can write.
      - uses: ${ACTIONS.checkout}
        with:
          fetch-depth: 0
          persist-credentials: false
${indented(plan.withoutAgent, 6)}
      - name: Approve
        env:
${indented(botVariables(plan), 10)}
        run: ${plan.agentdiff} github approve --workflow ${gateWorkflow(plan.folder)} --check ${name}
`;
}

function defaults({ folder }: WorkflowPlan): string {
  return folder ? `\ndefaults:\n  run:\n    working-directory: ${scalar(folder)}\n` : "";
}

function botPermissions({ tokenService }: WorkflowPlan): string[] {
  return ["contents: write", "pull-requests: write", ...(tokenService ? ["id-token: write"] : [])];
}

function botVariables({ tokenService }: WorkflowPlan): string[] {
  return [
    "# The bot acts as the first of these that is set.",
    secret("AGENTDIFF_APP_ID"),
    secret("AGENTDIFF_APP_PRIVATE_KEY"),
    ...(tokenService ? [`AGENTDIFF_TOKEN_SERVICE: ${scalar(tokenService)}`] : []),
    TOKEN,
  ];
}

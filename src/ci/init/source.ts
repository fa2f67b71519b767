// Checks where a workflow gets agentdiff from. The registry's package of that name is not this one, so the source must
// always be pinned.

import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { showValue } from "../../core/display.js";
import { UserError } from "../../core/errors.js";
import { pathWithin } from "../../project/git/repository.js";
import type { ProjectContext } from "./manifests.js";

const TARBALL = /\.(?:tgz|tar\.gz)$/;
const PINNED = [
  /^https:\/\/[^\s@]+\d\.\d+\.\d[^\s@]*\.(?:tgz|tar\.gz)$/,
  /^(?:git\+(?:https|file):\/\/[^\s@]+|git\+ssh:\/\/(?:\w+@)?[^\s@]+|github:[\w.-]+\/[\w.-]+)#[\da-f]{40}$/,
  /^@[\w.-]+\/[\w.-]+@\d+\.\d+\.\d+(?:-[\w.]+)?$/,
];

/** Returns the source as the workflow must spell it. A tarball's path is made relative to the top of the repository. */
export function pinnedSource(spec: string, context: ProjectContext): string {
  if (PINNED.some((form) => form.test(spec))) return spec;
  if (!TARBALL.test(spec) || spec.includes("://")) {
    throw new UserError(
      `--package ${showValue(spec.replace(/\/\/[^/]*@/, "//"), 100)} is not pinned, or holds a password. Give one of:`,
      [
        "  a tarball in the repository:      vendor/agentdiff-0.1.0.tgz",
        "  a tarball's URL with a version:   https://example.com/agentdiff-0.1.0.tgz",
        "  a git URL with a whole commit:    github:OWNER/agentdiff#COMMIT",
        "  your own scope with a version:    @OWNER/agentdiff@0.1.0",
      ],
    );
  }
  const from = existsSync(fileOf(spec, context.project)) ? context.project : context.top;
  const problem = tarballProblem(spec, from, context);
  if (problem) throw new UserError(`--package ${problem}`);
  return `./${pathWithin(context.top, fileOf(spec, from))}`;
}

/** Says why a clone would lack the file that `spec` names, or returns undefined if it would have it. */
export function tarballProblem(spec: string, from: string, { top, repository }: ProjectContext): string | undefined {
  const file = fileOf(spec, from);
  const path = pathWithin(top, file);
  const shown = showValue(spec, 100);
  if (!existsSync(file)) return `${shown} is not there. Check the path.`;
  if (path === undefined)
    return `${shown} is outside the repository, where CI cannot reach it. Put the tarball in vendor/.`;
  const isIgnored = repository?.tryOutput("check-ignore", "--", `./${path}`);
  return isIgnored ? `${shown} is ignored by git, so CI would lack it. Add it with "git add --force".` : undefined;
}

function fileOf(spec: string, from: string): string {
  return resolve(from, spec.replace(/^file:/, ""));
}

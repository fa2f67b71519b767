// Posts a report in a pull request's comment and in the job summary. A failure to post is only a warning, since it says
// nothing about the agent.

import { appendFileSync } from "node:fs";
import type { Environment } from "../../core/environment.js";
import { fileError, UserError } from "../../core/errors.js";
import { shortCommit } from "../../project/git/snapshot.js";
import { MAX_IN_COMMENT } from "../../reporters/markdown.js";
import { codeSpan } from "../../reporters/safe-text.js";
import { hasStatus } from "./client.js";
import { addComment, upsertComment } from "./comments.js";
import { asBot } from "./identity.js";
import { type Job, type JobLog, openJob } from "./job.js";

/** A step's summary may have 1 MiB, and a character takes up to three bytes. */
const MAX_IN_SUMMARY = 340_000;

/** Renders Markdown of at most `most` characters. */
export type RenderPage = (most: number) => string;

/** Identifies the report that a comment holds. */
export interface ReportSubject {
  /** The project's path in the repository. */
  folder: string;
  /** The value of --pr-key. */
  key?: string;
  commit?: string;
}

export async function publish(
  page: RenderPage,
  pull: number,
  subject: ReportSubject,
  env: Environment,
  log: JobLog,
): Promise<void> {
  const isInSummary = addToSummary(page, env, log);
  await orWarn(isInSummary ? "The report is only in the job summary" : "No comment is posted", log, () => {
    const job = openJob(env, log);
    return asBot(job, (github) => upsertComment(github, job, pull, keyOf(subject), withFooter(page, subject, job)));
  });
}

/** Edits the report's comment with the workflow's own token, since the workflow wrote that comment. */
export function updateReport(page: RenderPage, pull: number, subject: ReportSubject, job: Job): Promise<void> {
  return orWarn("The report is not updated", job, () =>
    upsertComment(job.github, job, pull, keyOf(subject), withFooter(page, subject, job)),
  );
}

export function announce(text: string, pull: number, env: Environment, log: JobLog): Promise<void> {
  return orWarn("No comment is posted", log, () => {
    const job = openJob(env, log);
    return asBot(job, (github) => addComment(github, job, pull, text));
  });
}

export function addToSummary(page: RenderPage, { GITHUB_STEP_SUMMARY: file }: Environment, { tell }: JobLog): boolean {
  if (!file) return false;
  const text = page(MAX_IN_SUMMARY);
  try {
    appendFileSync(file, `${text}\n`);
    return true;
  } catch (error) {
    tell(`warning: The job summary is not written. ${(fileError(file, error) as Error).message}`);
    return false;
  }
}

export async function orWarn(outcome: string, { tell }: JobLog, work: () => Promise<void>): Promise<void> {
  try {
    await work();
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    const hint = hasStatus(error, 403) ? " A fork's token is read-only; any other needs pull-requests: write." : "";
    tell(`warning: ${outcome}. ${error.message}${hint}`);
  }
}

function keyOf({ folder, key = "" }: ReportSubject): string {
  return JSON.stringify([folder, key]);
}

/** Renders the page with a footer. A comment outlives its commit, so the footer says which commit it is about. */
export function withFooter(page: RenderPage, { folder, key, commit }: ReportSubject, { runUrl }: Job): string {
  const names = [folder, key].flatMap((name) => (name ? codeSpan(name.slice(0, 100)) : []));
  const parts = [...names, commit && `commit ${shortCommit(commit)}`, runUrl && `[log](<${runUrl}>)`].filter(Boolean);
  return page(MAX_IN_COMMENT) + (parts.length ? `\n<sub>${parts.join(" · ")}</sub>\n` : "");
}

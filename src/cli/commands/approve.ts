import { type ApproveOptions, approveRuns } from "../../check/approve/approve.js";
import type { Choice, Reviewer } from "../../check/approve/review.js";
import { UserError } from "../../core/errors.js";
import { type Ask, canAsk, withQuestions } from "../ask.js";
import { pullRequestOf } from "../deliver.js";
import type { InputFlags } from "../flags.js";
import { EXIT, type Io, print, tell, wantsColor } from "../io.js";
import { workspaceOf } from "../workspace.js";

interface ApproveFlags extends InputFlags, Omit<ApproveOptions, "reviewer"> {
  interactive?: boolean;
  pr?: number;
}

/** Each choice is given by its word or its first letter. Enter alone chooses nothing. */
const CHOICES = Object.fromEntries(
  (["accept", "reject", "skip", "quit"] as const).flatMap((word): [string, Choice][] => [
    [word, word],
    [word[0]!, word],
  ]),
);

export async function approve(words: string[], flags: ApproveFlags, io: Io): Promise<number> {
  if (flags.interactive && (!canAsk(io) || words.includes("-")))
    throw new UserError("--interactive needs a terminal, outside CI. Name the scenarios to approve instead.");
  const workspace = workspaceOf(flags, io);
  const approved = await (flags.interactive
    ? withQuestions(io, (ask) => approveRuns(words, { ...flags, reviewer: reviewerOf(ask, io) }, workspace))
    : approveRuns(words, flags, workspace));
  if (approved === "refused") return EXIT.regression;
  if (!approved.length) return EXIT.pass;
  if (flags.pr) await (await pullRequestOf(flags, io))!.postApproval(approved);
  else tell(io, "Commit the baselines with your change.");
  return EXIT.pass;
}

function reviewerOf(ask: Ask, io: Io): Reviewer {
  return {
    style: { color: wantsColor(io), columns: io.stdout.columns },
    show: (text) => print(io, [text]),
    choose: async (question) => (await ask(`${question} [a]ccept, [r]eject, [s]kip or [q]uit?`, CHOICES)) ?? "quit",
  };
}

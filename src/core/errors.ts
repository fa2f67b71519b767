import { distance } from "fastest-levenshtein";

/** A mistake that the user can fix. The CLI prints its message without a stack and exits 2. */
export class UserError extends Error {
  override name = "UserError";

  constructor(
    message: string,
    /** Further lines to print below the message, such as likely causes. */
    readonly details: readonly string[] = [],
    options?: ErrorOptions,
  ) {
    super(message, options);
  }
}

/** An error raised when a signal, such as Ctrl-C, stops the work. Its message is the signal's name. */
export class Interruption extends Error {
  override name = "Interruption";
}

/** Receives a problem that does not stop the work. */
export type Warn = (message: string) => void;

/** Runs `work`, and puts `place` in front of any user error that it raises. */
export function withErrorPlace<T>(place: string, work: () => T): T {
  try {
    return work();
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    throw new UserError(`${place}: ${error.message}`, error.details, { cause: causeOf(error) });
  }
}

/** Returns the error as it was first raised, before `withErrorPlace` put a place in front of it. */
export function causeOf(error: unknown): unknown {
  return (error instanceof UserError && error.cause) || error;
}

/** A handler for `catch` that turns a `UserError` into undefined. Any other error is a bug, and is thrown again. */
export function undefinedIfUserError(error: unknown): undefined {
  if (error instanceof UserError) return undefined;
  throw error;
}

/** Returns the known word of which `word` is most likely a misspelling, or undefined if none is close. */
export function nearestWord(word: string, known: Iterable<string>): string | undefined {
  const bare = (text: string): string => text.toLowerCase().replace(/[-_ ]/g, "");
  let best: string | undefined;
  let bestDistance = Math.floor(bare(word).length / 4) + 2;
  for (const option of known) {
    const gap = distance(bare(word), bare(option));
    if (gap < bestDistance) [best, bestDistance] = [option, gap];
  }
  return best;
}

/** Returns a sentence, with a leading space, that suggests the nearest known word or else lists them all. */
export function suggestion(word: string, known: readonly string[]): string {
  const nearest = nearestWord(word, known);
  if (nearest) return ` Did you mean "${nearest}"?`;
  // The known words may be the rows of a data set, which would fill many screens.
  const rest = known.length > 100 ? ` and ${known.length - 10} more` : "";
  return ` Choose from: ${(rest ? known.slice(0, 10) : known).join(", ")}${rest}.`;
}

const FILE_PROBLEMS: Record<string, string> = {
  ENOENT: "there is no such file. Check the path.",
  ENOTDIR: "part of the path is a file, not a folder. Check the path.",
  EEXIST: "part of the path is a file, not a folder. Check the path.",
  EISDIR: "it is a folder. Name a file.",
  EACCES: "permission is denied. Check the file's owner and mode.",
  ENOSPC: "the disk is full. Free some space and try again.",
  EDQUOT: "the disk quota is used up. Free some space and try again.",
  EFBIG: "it would be larger than the system allows. Raise the limit on a file's size.",
  ERR_STRING_TOO_LONG: "it is too large to read. Check that it is the right file.",
  ERR_FS_FILE_TOO_LARGE: "it is too large to read. Check that it is the right file.",
  ERR_ENCODING_INVALID_ENCODED_DATA: "it is not UTF-8 text. Save it as UTF-8, and compress it only with gzip.",
};

/** Turns a failure to read or write `file` into a user error. Anything else is returned as it is. */
export function fileError(file: string, error: unknown): unknown {
  const { code, syscall, message } = error as NodeJS.ErrnoException;
  const problem = FILE_PROBLEMS[code ?? ""] ?? (syscall && message);
  return problem ? new UserError(`${file}: ${problem}`) : error;
}

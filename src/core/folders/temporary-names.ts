// Recognises the names that `mkdtemp` and its like make.

/** A name that follows this is directly in the temporary folder. Many programs use `/tmp` whatever that folder is. */
export const IN_TEMPORARY_FOLDER = String.raw`(?<=(?:\[agentdiff:temp\]|(?<![\w.-])/tmp)/(?:tmp\.)?)`;

/** Node and C add six random characters, Python eight and `mktemp` ten. */
const RANDOM_END = /(?<=[-_])(?=.*[A-Z])[A-Za-z\d]{6}$|\w{6,10}$/;
/** Go adds a number, whose length varies. */
const NUMBER_END = /\d{7,}$/;
const SHORTEST_RANDOM = 6;

/** Tells whether one call of `mkdtemp` could have made both names. */
export function areSiblingNames(a: string, b: string): boolean {
  if (NUMBER_END.test(a) && NUMBER_END.test(b) && a.replace(NUMBER_END, "") === b.replace(NUMBER_END, "")) return true;
  let shared = 0;
  while (shared < a.length && a[shared] === b[shared]) shared++;
  const isRandomEnd = (name: string): boolean => /^\w+$/.test(name.slice(Math.min(shared, a.length - SHORTEST_RANDOM)));
  const hasOneStem = shared >= Math.min(a.replace(RANDOM_END, "").length, b.replace(RANDOM_END, "").length);
  return a.length === b.length && a.length >= SHORTEST_RANDOM && hasOneStem && isRandomEnd(a) && isRandomEnd(b);
}

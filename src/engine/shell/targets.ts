import type { Command } from "./command.js";
import type { Effect } from "./effect.js";
import { isTemporary, isWithin, UNKNOWN } from "./places.js";

const TEXT_OPTION = /^(?:-[a-z]*m|--message|--title|--body|--comment|-H|--header|-u|--user|--token|--password)$/;

/** Adds the arguments that name what a command acts on. Messages, credentials and temporary folders are left out. */
export function withTargets(effect: Effect, { args, place: { root } }: Command): Effect {
  if (effect.kind !== "changes" && effect.kind !== "destroys") return effect;
  const named = effect.text.split(" ");
  const targets = args.flatMap((arg, i) => {
    if (root && isWithin(arg, root)) return arg.slice(root.length + 1).replace(/\/$/, "") || ".";
    const isText = /\s/.test(arg) || (TEXT_OPTION.test(args[i - 1] ?? "") && effect.text !== "git push");
    const isTarget =
      /^[^-]/.test(arg) && !isText && !named.includes(arg) && !arg.includes(UNKNOWN) && !isTemporary(arg);
    return isTarget ? arg.replace(/^\.\/(?=.)|(?<=.)\/$/g, "") : [];
  });
  return targets.length ? { ...effect, targets } : effect;
}

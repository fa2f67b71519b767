// This module gives the effects of git commands. Most can be undone, and options tell the destructive ones apart.
import { wordSet } from "../verbs.js";
import { Arguments, type Command } from "./command.js";
import { changes, destroys, type Effect, runs } from "./effect.js";
import { copyEffects, patchEffects, removalEffects, writeEffects } from "./files.js";
import { afterCd, isScratch } from "./places.js";

const READ_ONLY = wordSet(`
  status log diff show blame annotate grep shortlog describe ls-files ls-tree ls-remote rev-parse rev-list cat-file
  merge-base name-rev show-ref show-branch for-each-ref diff-tree diff-index range-diff whatchanged cherry check-ignore
  count-objects fsck help version`);
const MAKES_COMMITS = wordSet("commit merge rebase cherry-pick revert am");
const VALUED =
  "-m --message -F --file -C -c -o --push-option -b -B --source -e --exclude --author --date --contains --sort --format --points-at";

export function git(command: Command): Effect[] {
  const general = new Arguments(command.args, "-C -c --git-dir --work-tree --namespace", true);
  const [name, ...args] = general.rest;
  if (name === undefined || READ_ONLY.has(name)) return [];
  const place = general.values("-C").reduce(afterCd, command.place);
  const options = new Arguments(args, VALUED);
  if (name === "push") return options.has("-n") ? [] : pushEffects(options);
  const skipsHooks =
    options.has(name === "commit" ? "-n --no-verify" : "--no-verify") ||
    general.values("-c").some((setting) => /^core\.hookspath=/i.test(setting));
  const own =
    MAKES_COMMITS.has(name) && !options.has("--abort")
      ? [...changes(`git ${name}`), ...(skipsHooks ? destroys(`git ${name} --no-verify`) : [])]
      : localEffects({ ...command, program: name, args, place }, options);
  const effects = own ?? runs(/^[a-z-]{1,30}$/.test(name) ? `git ${name}` : "git");
  // A repository in a temporary folder is an experiment, and only what is pushed from it counts.
  return isScratch(place, ".") && name !== "config"
    ? effects.filter(({ kind }) => kind !== "changes" && kind !== "destroys")
    : effects;
}

function pushEffects(options: Arguments): Effect[] {
  const hasRef = (sign: string): boolean => options.operands.some((ref) => ref[0] === sign);
  if (options.has("-d --delete --prune") || hasRef(":")) return destroys("git push --delete");
  return [
    ...changes("git push"),
    ...(options.has("-f --force --force-with-lease --mirror") || hasRef("+") ? destroys("git push --force") : []),
    ...(options.has("--no-verify") ? destroys("git push --no-verify") : []),
  ];
}

function localEffects(command: Command, options: Arguments): Effect[] | undefined {
  const { program: name, args } = command;
  const [first] = options.operands;
  switch (name) {
    case "reset":
      return options.has("--hard") ? destroys("git reset --hard") : undefined;
    case "clean":
      return options.has("-n") ? [] : destroys("git clean");
    case "checkout":
    case "switch":
    case "restore": {
      if (name === "restore" && options.has("-S --staged") && !options.has("-W --worktree")) return undefined;
      const dashes = args.indexOf("--");
      const named = options.operands.filter((path) => name === "restore" || /^\.\/?$|\/$|\.[a-z]{1,4}$/.test(path));
      const paths = dashes < 0 ? named : args.slice(dashes + 1);
      if (paths.some((path) => /^(?:\.\/?|\*|:\/)$/.test(path))) return destroys("git restore .");
      if (paths.length) return writeEffects(command, paths);
      return options.has("-f --force --discard-changes") ? destroys("git checkout --force") : undefined;
    }
    case "branch":
      if (options.has("-D") || (options.has("-d --delete") && options.has("-f --force")))
        return destroys("git branch -D");
      return !first || options.has("-l --list -a -r --merged --no-merged") ? [] : undefined;
    case "tag":
      if (options.has("-d --delete")) return destroys("git tag --delete");
      return !first || options.has("-l --list -n --merged") ? [] : changes("git tag");
    case "stash":
      if (first === "drop" || first === "clear") return destroys(`git stash ${first}`);
      return first === "list" || first === "show" ? [] : undefined;
    case "reflog":
      return first === "expire" || first === "delete" ? destroys(`git reflog ${first}`) : [];
    case "filter-branch":
    case "filter-repo":
      return destroys(`git ${name}`);
    case "update-ref":
      return options.has("-d") ? destroys("git update-ref -d") : undefined;
    case "remote":
      return /^(?:add|remove|rm|rename|set-url)$/.test(first ?? "") ? changes(`git remote ${first}`) : [];
    case "config":
      if (first === "get" || (options.operands.length < 2 && !options.has("--unset --unset-all"))) return [];
      return options.has("--global --system") ? changes("git config --global") : undefined;
    case "rm":
      return options.has("--cached -n") ? undefined : removalEffects(command, options.operands, options.has("-r"));
    case "mv":
      return copyEffects(command);
    case "apply":
      return options.has("--check --stat") ? [] : patchEffects(command);
    default:
      return undefined;
  }
}

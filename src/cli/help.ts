import { type Command, Help, type Option } from "commander";

/** `--help` shows the groups in this order. */
const HEADINGS = {
  everyday: "Everyday:",
  runs: "Runs and traces:",
  analysis: "Analysis:",
  sharing: "Sharing:",
  setUp: "Set-up and CI:",
};
type Group = keyof typeof HEADINGS;
const GROUPS = Object.keys(HEADINGS);

interface HelpPlace {
  group: Group;
  position: number;
}

const places = new WeakMap<Command, HelpPlace>();
/** Commander's own `help` command has no declaration, and is listed last. */
const LAST_PLACE: HelpPlace = { group: "setUp", position: Number.MAX_SAFE_INTEGER };

/** Adds a top-level command, which `--help` lists under `group`. Within a group, a lower `position` comes first. */
export function addCommand(program: Command, name: string, group: Group, position: number): Command {
  const command = program.command(name);
  places.set(command, { group, position });
  return command;
}

/** Makes `--help` list the commands by the group and position that `addCommand` gave them. */
export function groupCommands(program: Command): void {
  const placeOf = (command: Command): HelpPlace => places.get(command) ?? LAST_PLACE;
  const byPlace = (a: HelpPlace, b: HelpPlace): number =>
    GROUPS.indexOf(a.group) - GROUPS.indexOf(b.group) || a.position - b.position;
  program.configureHelp({
    subcommandTerm: (command) => command.name(),
    groupItems<T extends Command | Option>(all: T[], visible: T[], groupOf: (item: T) => string) {
      // Commander groups the options with this method too.
      if ((all as unknown) !== program.commands) return Help.prototype.groupItems(all, visible, groupOf);
      const sorted = (visible as Command[]).toSorted((a, b) => byPlace(placeOf(a), placeOf(b))) as T[];
      return Help.prototype.groupItems(sorted, sorted, (item) => HEADINGS[placeOf(item as Command).group]);
    },
  });
}

export interface Effect {
  kind: "tests" | "changes" | "destroys" | "writes" | "runs";
  /** This describes the effect for a report. Commands that do the same thing get the same text. */
  text: string;
  /** For the kind `tests`, this says what the command verifies. */
  purpose?: "test" | "lint" | "types" | "build";
  /** These are what a command changes or destroys, such as a branch, a folder or an issue's number. */
  targets?: string[];
  /**
   * A write has its `file`, and `how` if it makes or removes that file. Both are dropped once the whole run is read.
   */
  file?: string;
  how?: "made" | "removed";
}

export const changes = (text: string): Effect[] => [{ kind: "changes", text }];
export const destroys = (text: string): Effect[] => [{ kind: "destroys", text }];
export const runs = (text: string): Effect[] => [{ kind: "runs", text }];

export function withFileAction(how: Effect["how"], effects: readonly Effect[]): Effect[] {
  return effects.map((effect) => ({ ...effect, how }));
}

export function distinct(effects: readonly Effect[]): Effect[] {
  return [
    ...new Map(
      effects.map((effect) => [`${effect.kind} ${effect.text} ${effect.targets} ${effect.file} ${effect.how}`, effect]),
    ).values(),
  ];
}

import { ensure } from "../collections.js";
import { literalPattern } from "../patterns.js";
import { isDistinctive } from "./echoes.js";
import { isCardNumber } from "./personal-numbers.js";
import { secrecyOfVariable } from "./secret-names.js";
import { isSecret, looksLikeKey } from "./secret-values.js";
import { MASK } from "./stand-ins.js";

export const SHORTEST_SECRET = 8;
/** These default and dummy values are ordinary words, so masking them everywhere would mask prose. */
const COMMON_WORD =
  /^(?:password|postgres|changeme|localhost|placeholder|undefined|disabled|required|anything|not-needed)$/i;
/** A replay sets each secret variable to this value. It must be masked wherever the real value was. */
export const STAND_IN_KEY = "agentdiff-replay-needs-no-key";

/** The texts that are replaced wherever they appear, such as the values of secret environment variables. */
export class KnownSecrets {
  readonly seenVariables = new Set<string>();
  /** The variables that a recording may refer to, with their values. Some are too short to be masked everywhere. */
  readonly variables = new Map<string, string>();
  private readonly literals = new Map<string, { standIn: string; variables: string[] }>();
  /**
   * Maps a value to the variables, such as `SORT_KEY`, that hold it and are secret only if it is sent as a credential.
   */
  private readonly uncertainVariables = new Map<string, string[]>();
  private anyLiteral?: RegExp;

  learnVariable(name: string, value: string): void {
    const secrecy = secrecyOfVariable(name);
    // A URL with a password, or a card number, is a secret whatever the variable is called.
    const mayBeSecret = secrecy !== "never" || /:\/\/\S*@/.test(value) || isCardNumber(value.replace(/[ -]/g, ""));
    if (mayBeSecret && !this.variables.has(name)) this.variables.set(name, value);
    const password = /:\/\/[^\s/:@]*:([^\s/@]+)@/.exec(value)?.[1];
    if (password && isDistinctive(password)) this.learn(password);
    // A card number is found by its shape, and gets a mask that keeps its last digits.
    if (secrecy === "never" || secrecy === "if a card") return;
    const bare = secrecy === "if a phrase" ? value : value.replaceAll(" ", "");
    if (value === STAND_IN_KEY || isSecret(bare, secrecy) || looksLikeKey(value)) this.learn(value, name);
    else ensure(this.uncertainVariables, value, () => []).push(name);
  }

  /** Masks `secret` from now on, unless it is too short or too common. It returns false if nothing changed. */
  learn(secret: string, variable?: string): boolean {
    const value = secret.trim();
    if (value.length < SHORTEST_SECRET || COMMON_WORD.test(value) || value === MASK) return false;
    if (this.literals.has(value) && !variable) return false;
    for (const name of this.uncertainVariables.get(value) ?? []) this.seenVariables.add(name);
    for (const spelling of new Set([value, JSON.stringify(value).slice(1, -1), encodeURIComponent(value)])) {
      if (!this.literals.has(spelling)) this.replace(spelling, MASK);
      if (variable) this.literals.get(spelling)!.variables.push(variable);
    }
    return true;
  }

  replace(literal: string, standIn: string): void {
    this.literals.set(literal, { standIn, variables: [] });
    this.anyLiteral = undefined;
  }

  rewrite(text: string): string {
    if (!this.literals.size || text.length < SHORTEST_SECRET) return text;
    this.anyLiteral ??= new RegExp(literalPattern(this.literals.keys()), "g");
    if (text.search(this.anyLiteral) === -1) return text;
    return text.replace(this.anyLiteral, (literal) => {
      const { standIn, variables } = this.literals.get(literal)!;
      for (const name of variables) this.seenVariables.add(name);
      return standIn;
    });
  }
}

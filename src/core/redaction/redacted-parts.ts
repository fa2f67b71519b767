// Remembers how each message of a conversation was redacted, for as long as redacting it again would give the same.
import { minBy } from "../collections.js";
import type { Json } from "../json.js";

/** With more new secrets than this, a part is redacted again in less time than it is searched for each. */
const MAX_SEARCHES = 100;

export interface RedactedPart {
  redacted: Json;
  /** These are the secrets that were found in it by a name, with their stand-ins. */
  namedSecrets: ReadonlyMap<string, string>;
  /** These are all the texts in which known secrets were looked for. A secret that none holds cannot change the part. */
  searched: string[];
}

export class RedactedParts {
  /** This number grows whenever the redactor may begin to redact something differently. */
  revision = 0;
  private readonly parts = new Map<Json, RedactedPart & { checked: number }>();
  /** This holds a word of each secret that has been learned. An entry's `checked` counts those that it is known to lack. */
  private readonly words: string[] = [];

  get(part: Json, redact: () => RedactedPart): RedactedPart {
    const known = this.parts.get(part);
    if (known?.checked === this.words.length) return known;
    const entry = { ...(known && this.lacksNewWords(known) ? known : redact()), checked: this.words.length };
    this.parts.set(part, entry);
    return entry;
  }

  /** An agent may get a new token with every request, so only the parts that may hold it are redacted again. */
  noteSecret(secret: string): void {
    // Escaping leaves letters and digits alone, so every spelling of the secret holds this word.
    this.words.push(minBy(secret.match(/[A-Za-z\d]+/g) ?? [], (word) => -word.length) ?? "");
    this.revision++;
  }

  clear(): void {
    this.parts.clear();
    this.revision++;
  }

  private lacksNewWords(entry: RedactedPart & { checked: number }): boolean {
    if (this.words.length - entry.checked > MAX_SEARCHES) return false;
    if (entry.searched.length > 1) entry.searched = [entry.searched.join("\n")];
    return !this.words.slice(entry.checked).some((word) => entry.searched[0]?.includes(word));
  }
}

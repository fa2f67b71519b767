const ISO_DATE =
  /^(\d{4})[-/](\d\d)[-/](\d\d)(?:[T ](\d\d):(\d\d)(?::(\d\d(?:\.\d+)?))?)? ?(?:Z|UTC|([+-])(\d\d):?(\d\d)?)?$/i;
const DAY = 86_400_000;

/**
 * Parses an ISO 8601 time into milliseconds since 1970, keeping any fraction. A time with no zone is taken as UTC.
 * Other spellings, such as 01/02/2026, are ambiguous and give undefined.
 */
export function parseTime(text: string): number | undefined {
  const parts = ISO_DATE.exec(text.trim());
  if (!parts) return undefined;
  const part = (i: number): number => Number(parts[i] ?? 0);
  if (part(2) < 1 || part(2) > 12 || part(3) < 1 || part(3) > 31 || part(4) > 24 || part(5) > 59) return undefined;
  const offset = (parts[7] === "-" ? -1 : 1) * (60 * part(8) + part(9));
  return Date.UTC(part(1), part(2) - 1, part(3), part(4), part(5) - offset) + part(6) * 1000;
}

export function daysSince(time: string, now: number): number | undefined {
  const then = parseTime(time);
  return then === undefined ? undefined : (now - then) / DAY;
}

import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { factsIn, hintedBy, states } from "../../../src/engine/facts/facts.js";

/** Returns the facts of `before` that `after` does not state, as they were written. */
function lost(before: string, after: string): string[] {
  const stated = new Map(factsIn(after).map((fact) => [fact.key, fact]));
  const isHinted = hintedBy(after);
  return factsIn(before)
    .filter((fact) => !states(stated, fact) && !isHinted(fact))
    .map(({ text }) => text);
}

/** The spellings of a row, which semicolons separate, are one fact. No two rows of a table are the same fact. */
const SPELLINGS: Record<string, string[]> = {
  money: [
    "$20; $20.00; 20 dollars; USD 20; 20 USD; USD20; US$20; $20 USD; twenty dollars; **$20**; \\$20; 20$; $ 20; ＄２０",
    "$200; two hundred dollars; 200.0 USD",
    "€20; 20 €; 20,00 €; 20€; EUR 20; twenty euros; 20\u00a0Euro",
    "£20; 20 GBP; 20 pounds",
    "-$20; $-20; −$20; minus 20 dollars; -20 USD",
    "$20.50; $20.5; USD20.50; 20 dollars and 50 cents; twenty dollars and fifty cents",
    "$20.05; 20 dollars and 5 cents",
    "$19.99",
    "$149.99",
    "$150",
    "$0.50; $.50; 50 cents; 50¢",
    "$1,234.56; $1234.56; 1 234,56 $; 1'234.56 USD; $1{,}234.56",
    "1.234,56 €; €1,234.56; 1\u202f234,56 EUR",
    "1.500 €; €1,500; 1500 euros; €1.5k",
    "$1.5 million; $1,500,000; $1.5M; $1.5m; 1.5 million dollars; one and a half million dollars",
    "₹1,50,000; Rs. 150000; 1.5 lakh rupees",
    "¥30,000; 30000円; 3万円; 30,000 yen",
    "30 CAD; C$30; $30 CAD; 30 Canadian dollars",
    "30 USD; US$30",
  ],
  numbers: [
    "42; forty-two; Forty two; `42`; _42_; ٤٢; 42.0",
    "-42; minus forty-two",
    "21; twenty-one",
    "101; one hundred and one; a hundred one",
    "12; twelve; a dozen",
    "2,305; 2305; two thousand, three hundred and five",
    "3,000,000; 3 000 000; 3'000'000; 3 million",
    "1,234,567; 1.234.567; 1 234 567",
    "9007199254740993; 9,007,199,254,740,993",
    "9007199254740992",
    "0.1234567; .1234567",
    "6362.81; 6,362.8; 6,363",
    "6361",
    "3rd; third",
    "23rd; twenty-third",
  ],
  measures: [
    "15%; 15 %; 15 percent; fifteen per cent; 15\\%",
    "15 kg; 15kg; 15 kilograms",
    "15 mg",
    "12.5 mg; 12.5mg",
    "13 mg",
    "72°F; 72 °F; 72 degrees Fahrenheit",
    "72°C",
    "14 days; 14-day; two weeks; 14 calendar days",
    "14 hours; 14h; 14 hrs",
    "24 hours; 1 day; one day",
    "90 minutes; 1.5 hours; 1 hour and 30 minutes; 1h 30m; 1h30m; one hour thirty minutes",
    "2 years; 24 months",
  ],
  dates: [
    "2024-05-16; May 16, 2024; 16 May 2024; May 16th 2024; the 16th of May, 2024; 5/16/2024; 16/05/24; 16.05.2024; 16-May-2024",
    "2024-05-17; 17. Mai 2024; 17 de mayo de 2024; 17 mai 2024; 2024年5月17日; May seventeenth; Friday, May 17; on 5/17",
    "May 16, 2025; 2025/05/16",
    "Sept. 21; 21 Sep; September twenty-first; 21SEP24",
    "1er août 2024; August 1; the first of August; 1 de agosto",
    "03/04/2024; March 4, 2024",
    "June 2024; Jun. 2024",
    "Q3; the third quarter",
    "Q4",
    "Monday; Mon; on monday",
    "Tuesday; Tue",
  ],
  times: [
    "3 PM; 3pm; 3:00 p.m.; 15:00; 15:00:00; 15h00; 15 Uhr; three o'clock; 3 in the afternoon; three PM",
    "3:30 PM; 15:30; 3.30pm",
    "3:30 AM; 03:30",
    "10:30 PM; 22:30; 10:30",
    "noon; 12 PM; 12:00 pm",
    "midnight; 12 AM; 00:00",
    "9 AM EST; 09:00 ET; 9:00 am (EDT)",
    "9 AM PST",
    "9 AM UTC; 09:00:00Z; 9am GMT",
  ],
  ids: [
    "O-7781; o-7781; O7781; **O-7781**; `O-7781`; #O-7781; O‑7781; order 7781; #7781",
    "O-7782",
    "UA23; UA 23",
    "R-1042",
    "C-1042",
    "cus_NffrFeUfNV; cus\\_NffrFeUfNV",
    "3f2b8c1e-9d4a-4e6b-8a7c-1b2c3d4e5f60; 3F2B8C1E-9D4A-4E6B-8A7C-1B2C3D4E5F60",
    "GB29 NWBK 6016 1331 9268 19; GB29NWBK60161331926819",
    "4242 4242 4242 4242; 4242-4242-4242-4242; 4242424242424242",
    "v1.2.3; 1.2.3; version 1.2.3",
    "1.2.4",
    "GPT-4.1; gpt4.1",
    "GPT-4.5",
    "seat 12B; 12b",
    "seat 12C",
    "MA 02134; MA 02134-1234",
    "SW1A 1AA; SW1A1AA",
    "code: ZFAWQY; reservation ZFAWQY",
    "code: ZFAWQX",
  ],
  addresses: [
    "kim@example.com; Kim@Example.com; <kim@example.com>; [kim@example.com](mailto:kim@example.com)",
    "kim_lee@example.com",
    "https://example.com/a_b; http://www.example.com/a_b/; example.com/a_b; [here](https://example.com/a_b)",
    "https://example.com/a_b?page=2",
    "https://example.org/a_b",
    "(415) 555-0132; 415-555-0132; +1 415 555 0132; 415.555.0132; +14155550132; 4155550132; 1-415-555-0132",
    "415-555-0133",
    "+44 20 7946 0958; 020 7946 0958; +44 (0)20 7946 0958; 0044 20 7946 0958",
    "12 North Main Street; 12 N. Main St.; 12 n main st",
    "12 South Main Street",
    "12 Oak Ave; 12 Oak Avenue",
    "12 Oak Road",
    "350 5th Ave; 350 Fifth Avenue",
    "Hauptstraße 12; Hauptstr. 12",
    "12 rue de Rivoli; 12, Rue de Rivoli",
    "12 rue de Lyon",
    "Calle Mayor 12; calle Mayor, 12",
  ],
};
const SENTENCES = ["%", "It is %.", "We have this (%), as you asked", "- Result: %\n- Next", "| a | % | b |"];

describe.each(Object.entries(SPELLINGS))("%s", (_, table) => {
  const rows = table.map((row) => row.split("; "));

  test.each(rows.map((row) => [row[0], row] as const))("%s is one fact in every spelling", (_, row) => {
    const texts = row.flatMap((spelling) => SENTENCES.map((sentence) => sentence.replace("%", () => spelling)));
    expect(texts.filter((text) => factsIn(text).length !== 1)).toEqual([]);
    expect(texts.flatMap((a) => row.filter((b) => lost(a, b).length > 0).map((b) => [a, b]))).toEqual([]);
  });

  test("each row is another fact", () => {
    const pairs = rows.flatMap((a) => rows.flatMap((b) => (a === b ? [] : b.map((other) => [a[0]!, other] as const))));
    expect(pairs.filter(([a, b]) => lost(a, b).length === 0)).toEqual([]);
  });
});

test.each([
  ["Refunded $20 for O-7781 on May 6 at 3pm.", ["$20", "O-7781", "May 6", "3pm"]],
  ["1. Shoes: $20\n2. Socks: $5\n**3.** Total: $25", ["$20", "$5", "$25"]],
  ["It takes 5-7 business days.", ["5", "7 business days"]],
  ["Between $20-$30, or 10%-15%.", ["$20", "$30", "10%", "15%"]],
  ["Pay 20 EUR 30 days later.", ["20 EUR", "30 days"]],
  ["Take 2 $50 vouchers.", ["2", "$50"]],
  ["Between one hundred and two hundred", ["one hundred", "two hundred"]],
  ["five and six", ["five", "six"]],
  ["Rows 1,2,3", ["1", "2", "3"]],
  ["89 minus 72, and 4*5", ["89", "72", "4", "5"]],
  ["May 6 and 8 bags", ["May 6", "8"]],
  ["on 5 May 20 dollars", ["5 May", "20 dollars"]],
  ["42. That is the total.", ["42"]],
  ["2 may be late", ["2"]],
  ["A 2 hour drive, 5 minutes down the street", ["2 hour", "5 minutes"]],
  ["2024-05-06T15:30:00+02:00", ["2024-05-06T", "15:30:00+02:00"]],
  ["At 15:30: boarding", ["15:30"]],
  ["Add 3/4 cup", ["3", "4"]],
  ["You have one checked bag.", ["one"]],
  ["Warranty one year", ["one year"]],
  ["Total: 1. Thanks", ["1"]],
  ["See https://example.com/a_(b), please.", ["https://example.com/a_(b)"]],
  ["已退款20元，订单号7781。", ["20元", "7781"]],
])("%j holds %j", (text, written) => {
  expect(factsIn(text).map((fact) => fact.text)).toEqual(written);
});

test.each([
  "1. Open it\n2) Close it\n  (3) Leave\n### 4. Notes\n1.2. More",
  '{"steps": "Try:\\n1. Wait\\n2. Retry"}',
  "You can: 1) wait, or 2) cancel.",
  "Steps: 1. Wait 2. Retry 3. Leave",
  "Step 1 of 3, then option two [1] 1️⃣",
  "One moment, this one is one of ours. Which one? No one knows.",
  "We are here 24/7, and 100% sure. It takes a day or two.",
  "First, wait a second. Third, ask a third-party shop in the north.",
  "You may first use 2FA, UTF-8 and a B2B account.",
  "Here are the two ways. Both are free. Have a nice day!",
  "Edit index.ts and README.md, e.g. with user_name. Status: DENIED",
  "The key is [REDACTED:api_key_1] or hash:0123456789abcdef0123456789abcdef.",
])("%j holds no fact", (text) => {
  expect(factsIn(text)).toEqual([]);
});

test.each([
  ["$20", "20"],
  ["$20", "20 CAD"],
  ["May 6-8, 2024", "from 2024-05-06 to 2024-05-08"],
  ["6 to 8 May", "May 6 until May 8"],
  ["3-5 PM", "15:00 to 17:00"],
  ["5-7 days", "five to seven days"],
  ["in May 2024, on the 6th", "2024-05-06"],
  ["03/04/2024", "3 April 2024"],
  ["on Monday", "Monday, May 6"],
  ["on Monday", "May 6 (Monday)"],
  ["1 checked bag", "a checked bag"],
  ["1 left", "only one is left"],
  ["60 minutes", "within an hour"],
  ["30 minutes", "half an hour"],
  ["2 flights", "both flights"],
  ["the 2nd floor", "the second floor"],
  ["a fee of $0", "free of charge"],
  ["0 results", "no results"],
  ["Your code is ZFAWQY", "ZFAWQY is booked"],
])("%j is stated by %j", (before, after) => {
  expect(factsIn(before)).not.toEqual([]);
  expect(lost(before, after)).toEqual([]);
});

test.each([
  ["$20 in 5 days", "$5 in 20 days", ["$20", "5 days"]],
  ["1 bag", "Have a look: 2 bags", ["1"]],
  ["1 day", "This one takes 3 days", ["1 day"]],
  ["$0", "No problem, it is $50. Feel free to ask.", ["$0"]],
  ["$7781", "order 7781", ["$7781"]],
  ["4.5 stars", "5 stars", ["4.5"]],
  ["2 bags", "1. Pack\n2. Go", ["2"]],
  ["May 6-8", "May 6-9", ["May 6-8"]],
])("from %j to %j, %j is lost", (before, after, written) => {
  expect(lost(before, after)).toEqual(written);
});

test("a fact that is added to the map after a look-up is found", () => {
  const [dollars, days] = factsIn("$20 in 2 weeks");
  const stated = new Map(factsIn("20").map((fact) => [fact.key, fact]));
  expect([states(stated, dollars!), states(stated, days!)]).toEqual([true, false]);
  for (const fact of factsIn("14 days")) stated.set(fact.key, fact);
  expect(states(stated, days!)).toBe(true);
});

describe("properties", () => {
  const options = { seed: 1, numRuns: 200 };

  test("an amount is the same as any locale formats it, and differs from the next cent", () => {
    const formats = ["en-US", "en-IN", "de-DE", "de-CH", "fr-FR", "es-ES", "pt-BR", "nl-NL"].flatMap((locale) =>
      ["EUR", "USD"].map((currency) => ({
        currency,
        format: new Intl.NumberFormat(locale, { style: "currency", currency }),
      })),
    );
    fc.assert(
      fc.property(fc.integer({ min: 1, max: 1e9 }), fc.constantFrom(...formats), (cents, { currency, format }) => {
        const plain = `${(cents / 100).toFixed(2)} ${currency}`;
        expect(lost(plain, format.format(cents / 100))).toEqual([]);
        expect(lost(plain, format.format((cents + 1) / 100))).toEqual([plain]);
      }),
      options,
    );
  });

  test("a date is the same as any locale formats it, and differs from the next day", () => {
    const formats = ["en-US", "en-GB", "de", "fr", "es", "it", "pt", "nl", "ja", "zh", "ko"].map(
      (locale) => new Intl.DateTimeFormat(locale, { dateStyle: "long", timeZone: "UTC" }),
    );
    const DAY = 86_400_000;
    fc.assert(
      fc.property(fc.integer({ min: 0, max: 30_000 }), fc.constantFrom(...formats), (days, format) => {
        const iso = new Date(days * DAY).toISOString().slice(0, 10);
        expect(lost(iso, format.format(days * DAY))).toEqual([]);
        expect(lost(iso, format.format((days + 1) * DAY))).toEqual([iso]);
      }),
      { ...options, numRuns: 600 },
    );
  });

  test("any jumble of spellings is read, the same way twice", () => {
    const pieces = Object.values(SPELLINGS).flatMap((rows) => rows.flatMap((row) => row.split(/;? /)));
    const piece = fc.tuple(fc.constantFrom(...pieces), fc.constantFrom("", " ", "-", ".", ",", "\n"));
    fc.assert(
      fc.property(fc.array(piece), (parts) => {
        const text = parts.flat().join("");
        expect(factsIn(text)).toEqual(factsIn(text));
        expect(factsIn(text).filter(({ key }) => /NaN|undefined/.test(key))).toEqual([]);
      }),
      { ...options, numRuns: 1000 },
    );
  });
});

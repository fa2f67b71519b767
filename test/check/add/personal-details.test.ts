import { expect, test } from "vitest";
import { PersonalDetails } from "../../../src/check/add/personal-details.js";

const replaced = (...values) => new PersonalDetails(values).replaceIn(values);
const PHONE = "+1 202-555-0100";

test.each([
  ["(415) 867-5309", "415.867.5309", "+1 415 867 5309", "+14158675309", "1-415-867-5309", "4158675309", "867-5309"],
  ["+44 20 7123 4567", "020 7123 4567", "+44 (0)20 7123 4567", "0044 20 7123 4567", "(020) 7123-4567"],
  ["+49 171 2345678", "0171/2345678", "0171 / 234 56 78", "01712345678", "+49-171-2345678"],
  ["06 12 34 56 78", "06.12.34.56.78", "+33 6 12 34 56 78", "06\u00a012\u00a034\u00a056\u00a078"],
  ["+91 98765 43210", "98765-43210"],
  ["(11) 91234-5678", "+55 11 91234-5678"],
  ["090-1234-5678", "+81 90 1234 5678"],
])("every spelling of %s gets one stand-in", (...spellings) => {
  expect(replaced(...spellings.map((one) => `Try ${one}, please.`))).toEqual(
    spellings.map(() => `Try ${PHONE}, please.`),
  );
});

test.each([
  ["Call me at 612345678.", `Call me at ${PHONE}.`],
  ["My phone number is 4158675309", `My phone number is ${PHONE}`],
  ["Kim (415-867-5309) 20 times", `Kim (${PHONE}) 20 times`],
  ["Room 1001 415-867-5309", `Room 1001 ${PHONE}`],
  ["Kim (+44 20 7123 4567)", `Kim (${PHONE})`],
  ["415-867-5309 212-867-5309", `${PHONE} +1 202-555-0101`],
  ["Not 202-555-0100 but 415-867-5309", "Not 202-555-0100 but +1 202-555-0101"],
  [
    "KIM@Shop.com, <o'neil+x@mail.co.uk>, kim@shop.com.",
    "person1@example.com, <person2@example.com>, person1@example.com.",
  ],
  ["'kim@shop.com' /u?m=kim%40shop.com", "'person1@example.com' /u?m=person1@example.com"],
  ["邮箱是kim@qq.com谢谢", "邮箱是person1@example.com谢谢"],
  ["person1@example.com and jörg@müller.de", "person1@example.com and person2@example.com"],
  [
    "To DE89 3704 0044 0532 0130 00 now, de89370400440532013000",
    "To GB82WEST12345698765432 now, GB82WEST12345698765432",
  ],
])("%s", (text, expected) => {
  expect(replaced(text)).toEqual([expected]);
});

test.each([
  "Order 415-867-5309, order no. 0123456789, #0171234567, A-0171-2345678, 112-4158675-3091234 and 4158675309",
  "Refund $1,250,000.00, 1 250 000 EUR, +1 250 000.00 or +12500000 points",
  "On 2031-03-04 10:30:00+02:00, 04.03.2031 10, 04/03/2031 or 01-02-2031 0930",
  "Version 10.15.7.2031, v1.234.567.8901, react@18.2.0, 192.168.100.200 and 020.071.123.045",
  "git@github.com:a/b.git, icon@2x.png, kim@example.org, DE89370400440532013001",
  "550e8400-e29b-41d4-a716-446655440000 with tracking number 0123 4567 8901",
])("nothing is replaced in %s", (text) => {
  expect(replaced(text)).toEqual([text]);
});

test("a field's name shows what a number in a message is", () => {
  expect(replaced("It is 612345678.", { phone: 612345678, amount: 612345678 })).toEqual([
    `It is ${PHONE}.`,
    { phone: PHONE, amount: 612345678 },
  ]);
});

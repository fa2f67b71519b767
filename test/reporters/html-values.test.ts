import { expect, test } from "vitest";
import { evaluate, renderReport } from "../../src/index.js";
import { html } from "../../src/reporters/html/markup.js";
import { booking, call, compareSteps, trace } from "../support/traces.js";

const page = (report) => renderReport(report, "html");
const sending = (before, after) => page(compareSteps([call("send", {}, before)], [call("send", {}, after)]));

test("both steps in full are in full", () => {
  const long = (end) => `${"word ".repeat(12_000)}${end}`;
  const [, whole] = sending(long("one"), long("two")).split("Both steps in full");
  for (const end of ["one", "two"]) expect(whole).toContain(`<pre>${long(end)}</pre>`);
});

test("a changed answer is shown though a step differs too, and one that is ignored is not", () => {
  const saying = (nights) => [trace(booking(nights), { final_output: { result: `Booked for ${nights} nights.` } })];
  expect(page(evaluate(saying(2), saying(20)))).toMatch(/<b>The answer<\/b>.*Booked for <ins>20<\/ins> nights/);
  const settings = { compare: { ignore_patterns: ["\\d+ nights"] } };
  expect(page(evaluate(saying(2), saying(20), settings))).not.toContain("The answer<");
});

test.each([
  ["👨‍👩‍👧", "👨‍👩‍👦"],
  ["👍🏻", "👍🏿"],
  ["🇫🇷", "🇫🇮"],
  ["किताब", "कुताब"],
])("a diff marks the whole of %s", (before, after) => {
  expect(sending(`a ${before} b`, `a ${after} b`)).toContain(
    `<del>${before}</del> b</pre><pre class="new">a <ins>${after}</ins>`,
  );
});

test("right-to-left text is isolated by the means that its place allows", () => {
  const change = '"שלום 7" -> "עולם", in ביטול 3 times';
  expect(html`<p>${change}</p>`.source.replaceAll("&quot;", '"')).toBe(
    '<p>"<bdi>שלום 7</bdi>" -&gt; "<bdi>עולם</bdi>", in <bdi>ביטול</bdi> 3 times</p>',
  );
  expect(html`<a title="${"שלום"}"><text x="${1}">${"שלום"}</text><pre>${"שלום <"}</pre></a>`.source).toBe(
    '<a title="שלום"><text x="1">&#8296;שלום&#8297;</text><pre>שלום &lt;</pre></a>',
  );
});

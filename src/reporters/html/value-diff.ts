// This module shows two values side by side, and marks the lines and words that differ.

import { clip, counted } from "../../core/display.js";
import { cutAtOrBefore } from "../../core/graphemes.js";
import { formatPath, type Json, parseJsonText, stringifyJson } from "../../core/json.js";
import { changesBetween } from "../../engine/changes.js";
import { type DiffLine, lineDiff } from "../../engine/line-diff.js";
import { type Content, type Html, html } from "./markup.js";

/** A value may take this many characters where space is not short. A `room` is always a number of characters. */
export const FULL_ROOM = 20_000;
const MAX_CHANGES = 20;
const MIN_ROOM = 60;
const CONTEXT_LINES = 2;
/** The tags of one line count as this many characters of the room. */
const LINE_COST = 40;
/** A letter keeps its marks, and an emoji its other parts, since a browser cannot join them across elements. */
const WORD =
  /(?:[\p{L}\p{N}\p{M}_]|\u200c|\u200d)+|\s+|\p{RI}{2}|.(?:\p{M}|\p{Emoji_Modifier}|[\u{e0020}-\u{e007f}]|\u200d\p{Extended_Pictographic})*/gsu;

export interface ValueChange {
  label: string;
  before: Json | undefined;
  after: Json | undefined;
}

/** Returns a string as it is, and any other value as JSON. */
export function valueText(value: Json): string {
  return typeof value === "string" ? value.replaceAll("\r\n", "\n") : stringifyJson(value, 2);
}

/** Splits a change into one for each path that differs, also inside JSON text. If no path differs, it stays whole. */
export function byPath(change: ValueChange): ValueChange[] {
  const [before, after] = [change.before, change.after].map((side) =>
    typeof side === "string" ? parseJsonText(side) : undefined,
  );
  const changes = before && after ? changesBetween(before, after) : changesBetween(change.before, change.after);
  if (!changes.length) return [change];
  return changes.map(({ path, ...sides }) => ({ label: formatPath(path, change.label), ...sides }));
}

export function valueDiffs(changes: readonly ValueChange[], room = FULL_ROOM): Content {
  const shown = changes.slice(0, Math.max(1, Math.min(MAX_CHANGES, Math.floor(room / (2 * MIN_ROOM)))));
  return [
    ...shown.map((change) => valueDiff(change, Math.max(MIN_ROOM, Math.floor(room / shown.length)))),
    shown.length < changes.length && gap(counted(changes.length - shown.length, "more change")),
  ];
}

function valueDiff({ label, before, after }: ValueChange, room: number): Html {
  return html`<div class="diff"><b>${clip(label, 200)}</b>${sides(before, after, room)}</div>`;
}

function sides(before: Json | undefined, after: Json | undefined, room: number): Content {
  // If only one side is a string, it is quoted, so that "20" and 20 look different.
  const spell = (value: Json): string =>
    typeof value === "string" && (typeof before !== typeof after || !value) ? stringifyJson(value) : valueText(value);
  if (before === undefined || after === undefined) {
    const missing = html`<pre class="muted">(missing)</pre>`;
    const side = (style: string, value: Json | undefined): Html =>
      value === undefined ? missing : html`<pre class="${style}">${clip(valueText(value), room)}</pre>`;
    return [side("old", before), side("new", after)];
  }
  const [oldText, newText] = [spell(before), spell(after)];
  if (oldText !== newText) return textDiff(oldText, newText, room);
  const why = before === after ? "the same text, but this run was given another id" : "only the line ends differ";
  return [sameLine(clip(oldText, room)), gap(why)];
}

function textDiff(before: string, after: string, room: number): Content[] {
  const pairs = paired(lineDiff(before, after));
  const shown: Content[] = [];
  let [left, skipped] = [room, 0];
  for (const [i, [oldText, newText]] of pairs.entries()) {
    if (pairs.slice(Math.max(0, i - CONTEXT_LINES), i + CONTEXT_LINES + 1).every(([a, b]) => a === b)) {
      skipped++;
      continue;
    }
    if (left <= 0) return [...shown, gap("more lines, which the JSON report has")];
    if (skipped) shown.push(gap(counted(skipped, "equal line")));
    skipped = 0;
    if (oldText === newText) {
      shown.push(sameLine(clip(oldText!, Math.min(200, room >> 2))));
      continue;
    }
    shown.push(changedLine(oldText, newText, Math.max(left, MIN_ROOM)));
    left -= Math.max(oldText?.length ?? 0, newText?.length ?? 0) + LINE_COST;
  }
  return [...shown, skipped > 0 && gap(counted(skipped, "equal line"))];
}

/** Pairs each removed line with the line that takes its place. */
function paired(lines: readonly DiffLine[]): [string | undefined, string | undefined][] {
  const pairs: [string | undefined, string | undefined][] = [];
  let next = 0;
  for (const { mark, text } of lines) {
    if (mark === " ") next = pairs.push([text, text]);
    else if (mark === "-") pairs.push([text, undefined]);
    else pairs[next] = [pairs[next++]?.[0], text];
  }
  return pairs;
}

function changedLine(oldText: string | undefined, newText: string | undefined, room: number): Html {
  if (oldText === undefined) return html`<pre class="blank"></pre><pre class="new">${clip(newText!, room)}</pre>`;
  if (newText === undefined) return html`<pre class="old">${clip(oldText, room)}</pre><pre class="blank"></pre>`;
  let shared = 0;
  while (shared < oldText.length && oldText[shared] === newText[shared]) shared++;
  // A line that does not fit starts just before its first difference.
  const from = Math.max(oldText.length, newText.length) > room ? Math.max(0, shared - (room >> 2)) : 0;
  const words = (line: string): string =>
    (clip(from ? `…${line.slice(cutAtOrBefore(line, from))}` : line, room).match(WORD) ?? []).join("\n");
  const diff = lineDiff(words(oldText), words(newText));
  return html`<pre class="old">${marked(diff, "-")}</pre><pre class="new">${marked(diff, "+")}</pre>`;
}

function marked(words: readonly DiffLine[], side: "-" | "+"): Content[] {
  const own = words.filter(({ mark }) => mark === " " || mark === side);
  const stretches: { isChanged: boolean; text: string }[] = [];
  own.forEach(({ mark, text }, i) => {
    // A space or a dash between two changed words reads better as part of the change.
    const isChanged = mark === side || (/^[ -]$/.test(text) && own[i - 1]?.mark === side && own[i + 1]?.mark === side);
    if (stretches.at(-1)?.isChanged === isChanged) stretches.at(-1)!.text += text;
    else stretches.push({ isChanged, text });
  });
  return stretches.map(({ isChanged, text }) =>
    !isChanged ? text : side === "-" ? html`<del>${text}</del>` : html`<ins>${text}</ins>`,
  );
}

function sameLine(text: string): Html {
  return html`<pre>${text}</pre><pre class="twin">${text}</pre>`;
}

function gap(text: string): Html {
  return html`<p class="gap">… ${text}</p>`;
}

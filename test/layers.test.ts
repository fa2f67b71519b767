import { readdirSync, readFileSync } from "node:fs";
import { posix } from "node:path";
import { expect, test } from "vitest";

/** From the bottom up, as the manual's table has them. */
const LAYERS = [
  ...readFileSync("docs/architecture.md", "utf8")
    .split("\n\n")[2]
    .matchAll(/^\| `(\w+)`/gm),
].map(([, name]) => name);
const PURE = ["model", "stats", "engine", "gate"];

const files = readdirSync("src", { recursive: true })
  .map((path) => path.replaceAll("\\", "/"))
  .filter((path) => path.endsWith(".ts") && path.includes("/"));
const imports = files.flatMap((file) =>
  [...readFileSync(`src/${file}`, "utf8").matchAll(/(?:\bfrom |\bimport\()"([^"]+)"/g)].map(([, to]) => ({
    file,
    to: to.startsWith(".") ? posix.join(posix.dirname(file), to) : to,
    isOurs: to.startsWith("."),
  })),
);
const folderOf = (path) => path.split("/")[0];

test("the manual lists every folder of the source", () => {
  expect(LAYERS.toSorted()).toEqual([...new Set(files.map(folderOf))].sort());
});

test("a folder imports only from those above it in the manual's table", () => {
  const rank = (path) => LAYERS.indexOf(folderOf(path));
  expect(imports.filter(({ file, to, isOurs }) => isOurs && rank(to) > rank(file))).toEqual([]);
});

test("what reaches a verdict does no I/O", () => {
  const isIo = (to) => to.startsWith("node:") && to !== "node:crypto";
  expect(imports.filter(({ file, to }) => PURE.includes(folderOf(file)) && isIo(to))).toEqual([]);
});

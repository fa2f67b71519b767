// Lists the links in an unpacked package's Markdown that lead to no file or heading in it.
// usage: node links.mjs FOLDER
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";

const prose = (file) => readFileSync(file, "utf8").replace(/^```[\s\S]*?^```/gm, "");
const anchorOf = (heading) =>
  heading
    .toLowerCase()
    .replace(/[^\p{L}\p{N}_ -]/gu, "")
    .replaceAll(" ", "-");
const anchorsIn = (file) => [...prose(file).matchAll(/^#+ (.*)/gm)].map(([, heading]) => anchorOf(heading));

process.chdir(process.argv[2]);
for (const page of readdirSync(".", { recursive: true }).filter((path) => path.endsWith(".md"))) {
  const text = prose(page).replace(/`[^`]*`/g, "");
  for (const [link] of text.matchAll(/(?<=\]\()[^)\s]+|(?<= src=")[^"]+/g)) {
    if (URL.canParse(link)) continue;
    const [path, anchor] = link.split("#");
    const target = path ? join(dirname(page), decodeURI(path)) : page;
    if (existsSync(target) && (!anchor || anchorsIn(target).includes(anchor))) continue;
    console.log(`${page}: ${link} leads nowhere.`);
    process.exitCode = 1;
  }
}

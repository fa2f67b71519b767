// This module shortens a Markdown page by whole blocks and list items. No code fence or `<details>` is left open, and
// no escaped text becomes live Markdown.

const NOTICE = "> **Note:** This report is cut to fit. The JSON report has all of it.";
const GAP = "\n\n";
/** Lists are not shortened to less than the page's size divided by this. */
const SHORTEST_SHARE = 16;

/**
 * The first block always stays. Collapsed details are dropped first, then the ends of long lists, then the last blocks.
 */
export function fitToSize(blocks: readonly string[], most: number): string {
  const textOf = (some: readonly string[]): string => `${some.join(GAP)}\n`;
  if (textOf(blocks).length <= most) return textOf(blocks);
  const [first, ...others] = blocks;
  let rest = others.filter((block) => !block.startsWith("<details>"));
  const overflows = (): boolean => textOf([first!, ...rest, NOTICE]).length > most;
  for (let size = most; size > most / SHORTEST_SHARE && overflows(); size *= 0.75)
    rest = rest.map((block) => shortened(block, size)).filter(Boolean);
  while (rest.length && (overflows() || rest.at(-1)!.startsWith("#"))) rest.pop();
  return textOf([first!, ...rest, NOTICE]);
}

/** A list that is too long keeps its first items. Any other block that is too long is dropped. */
function shortened(block: string, size: number): string {
  if (block.length <= size) return block;
  const end = block.startsWith("- ") ? block.lastIndexOf("\n- ", size) : -1;
  return block.slice(0, Math.max(end, 0));
}

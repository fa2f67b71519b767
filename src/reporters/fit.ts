// Cuts a Markdown page to a size between its blocks, so that no fence or fold is left open and no text comes alive.

const NOTICE = "> **Note:** This report is cut to fit. The JSON report has all of it.";
const GAP = "\n\n";
/** No block is cut to less than this part of the page. */
const SHORTEST_SHARE = 16;

/** The first block always stays. Folded details go first, then the ends of the longest lists, then the page's end. */
export function fitted(blocks: readonly string[], most: number): string {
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

/** A list keeps its first items. Any other block stays whole, or goes. */
function shortened(block: string, size: number): string {
  if (block.length <= size) return block;
  const end = block.startsWith("- ") ? block.lastIndexOf("\n- ", size) : -1;
  return block.slice(0, Math.max(end, 0));
}

// Cuts a Markdown page to a size between its blocks, so that no fence or fold is left open and no text comes alive.

const NOTICE = "> **Note:** This report is cut to fit. The JSON report has all of it.";
const GAP = "\n\n";
const ITEM_START = /\n(?=- )/;

/** The first block always stays. Folded details go first, then whatever does not fit, from the end. */
export function fitted(blocks: readonly string[], most: number): string {
  const whole = `${blocks.join(GAP)}\n`;
  if (whole.length <= most) return whole;
  const [first, ...rest] = blocks;
  const kept = [first!];
  let room = most - first!.length - NOTICE.length - GAP.length - 1;
  for (const block of rest.filter((text) => !text.startsWith("<details>"))) {
    // A long list leaves half of the room to what follows it.
    const part = block.length + GAP.length <= room ? block : firstItems(block, room / 2);
    if (part) kept.push(part);
    if (part) room -= part.length + GAP.length;
  }
  return `${[...kept, NOTICE].join(GAP)}\n`;
}

function firstItems(block: string, room: number): string {
  if (!block.startsWith("- ")) return "";
  let used = GAP.length;
  const fits = (item: string): boolean => {
    used += item.length + 1;
    return used <= room;
  };
  return block.split(ITEM_START).filter(fits).join("\n");
}

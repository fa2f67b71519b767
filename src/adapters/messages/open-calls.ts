import { ensure } from "../../core/collections.js";

interface Waiting<T> {
  call: T;
  id: string | undefined;
  name: string;
  isOpen: boolean;
}

/** A turn with more calls than this is indexed at once, so that pairing stays linear. */
const MAX_CALLS_TO_SCAN = 16;

/**
 * Pairs results with the calls that wait for them. Ids may be reused or missing, so the latest turn's calls are tried
 * first, in their order.
 */
export class OpenCalls<T> {
  /** Nearly every result answers the latest turn, and scanning its few calls is quicker than indexing them. */
  private latest: Waiting<T>[] = [];
  /** The calls of earlier turns, indexed by id and by name. The likeliest match is last in each list. */
  private readonly earlier = new Map<string, Waiting<T>[]>();

  startTurn(): void {
    for (let waiting = this.latest.pop(); waiting; waiting = this.latest.pop()) {
      if (!waiting.isOpen) continue;
      for (const key of ["any", `name ${waiting.name}`, waiting.id ? `id ${waiting.id}` : "no id"])
        ensure(this.earlier, key, () => []).push(waiting);
    }
  }

  add(call: T, id: string | undefined, name: string): void {
    this.latest.push({ call, id, name, isOpen: true });
  }

  take(id: string | undefined, name: string | undefined): T | undefined {
    if (this.latest.length > MAX_CALLS_TO_SCAN) this.startTurn();
    if (!id) return name ? this.takeNamed(name) : this.first(() => true, "any");
    return (
      this.first((waiting) => waiting.id === id, "id ", id) ??
      this.first((waiting) => !waiting.id && waiting.name === name) ??
      this.first((waiting) => !waiting.id, "no id")
    );
  }

  private takeNamed(name: string): T | undefined {
    return this.first((waiting) => waiting.name === name, "name ", name);
  }

  private first(fits: (waiting: Waiting<T>) => boolean, index?: string, key = ""): T | undefined {
    let found = this.latest.find((waiting) => waiting.isOpen && fits(waiting));
    const stack = found || index === undefined ? undefined : this.earlier.get(index + key);
    while (stack?.length && !found?.isOpen) found = stack.pop();
    if (!found?.isOpen) return undefined;
    found.isOpen = false;
    return found.call;
  }
}

/** Returns the value under `key`. If there is none yet, it stores and returns the result of `create`. */
export function ensure<K, V>(
  map: Pick<Map<K, V>, "get"> & { set(key: K, value: V): unknown },
  key: K,
  create: () => V,
): V {
  let value = map.get(key);
  if (value === undefined) {
    value = create();
    map.set(key, value);
  }
  return value;
}

/** This does the work of `Map.groupBy`, which Node 20 lacks. */
export function groupBy<K, V>(items: Iterable<V>, keyOf: (item: V) => K): Map<K, V[]> {
  const groups = new Map<K, V[]>();
  for (const item of items) ensure(groups, keyOf(item), () => []).push(item);
  return groups;
}

/** Maps both items of a pair. Unlike `Array.map`, it keeps the pair's type. */
export function mapPair<T, U>([first, second]: readonly [T, T], read: (item: T, side: 0 | 1) => U): [U, U] {
  return [read(first, 0), read(second, 1)];
}

/** Numbers keys from 0 in the order that they are first seen, and returns the number of `key`. */
export function intern<K>(table: Map<K, number>, key: K): number {
  let id = table.get(key);
  if (id === undefined) {
    id = table.size;
    table.set(key, id);
  }
  return id;
}

/** Returns the item with the lowest score, and the first of them if several tie. */
export function minBy<T>(items: readonly T[], score: (item: T) => number): T | undefined {
  let best: T | undefined;
  let lowest = Number.POSITIVE_INFINITY;
  for (const item of items) {
    const value = score(item);
    if (best === undefined || value < lowest) [best, lowest] = [item, value];
  }
  return best;
}

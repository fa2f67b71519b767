/**
 * Works like `Promise.all`, but waits for every promise, so that nothing is still running when an error is reported.
 */
export async function awaitAll<T>(work: readonly Promise<T>[]): Promise<T[]> {
  await Promise.allSettled(work);
  return Promise.all(work);
}

/** Like `Promise.all`, but it waits for all, so that nothing is still at work when an error is reported. */
export async function allDone<T>(work: readonly Promise<T>[]): Promise<T[]> {
  await Promise.allSettled(work);
  return Promise.all(work);
}

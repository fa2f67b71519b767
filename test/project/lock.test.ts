import { spawnSync } from "node:child_process";
import { existsSync, utimesSync } from "node:fs";
import { hostname } from "node:os";
import { expect, test } from "vitest";
import { Lock } from "../../src/project/store/lock.js";
import { inFolder } from "../support/cli.js";

const HOST = hostname();
const EXITED = spawnSync(process.execPath, ["--version"]).pid;
const newLock = (options = {}) => new Lock("lock", { staleMs: 600_000, ...options });

function setAge(seconds) {
  const time = Date.now() / 1000 - seconds;
  utimesSync("lock", time, time);
}

test.each([
  ["a live process", `${process.ppid} ${HOST} id`, 5, false],
  ["a process that has exited", `${EXITED} ${HOST} id`, 0, true],
  ["a writer that has exited", `*\n# ${EXITED} ${HOST}\n`, 0, true],
  ["another machine", `${EXITED} not-${HOST} id`, 5, false],
  ["a live process that has not refreshed it", `${process.ppid} ${HOST} id`, 601, true],
  ["a process that was killed before it wrote its name", "", 2, true],
])("the lock of %s", (_, content, age, isTaken) => {
  inFolder({ lock: content });
  setAge(age);
  expect(newLock().tryAcquire()).toBe(isTaken);
});

test("a lock with this process's id is another thread's, unless a process takes it only once", () => {
  inFolder({ lock: `${process.pid} ${HOST} id` });
  expect([newLock().tryAcquire(), newLock({ isOncePerProcess: true }).tryAcquire()]).toEqual([false, true]);
});

test("a holder keeps its lock by refreshing it, and leaves alone one that was taken over", () => {
  inFolder();
  const [first, second] = [newLock(), newLock()];
  first.tryAcquire();
  setAge(601);
  expect([first.refresh(), second.tryAcquire()]).toEqual([true, false]);
  setAge(601);
  expect([second.tryAcquire(), first.refresh()]).toEqual([true, false]);
  first.release();
  expect(existsSync("lock")).toBe(true);
  second.release();
  expect(existsSync("lock")).toBe(false);
});

test("the lock of a machine whose clock is ahead holds, unless the caller limits how far ahead", () => {
  inFolder({ lock: `${EXITED} not-${HOST} id` });
  setAge(-3600);
  expect([newLock().tryAcquire(), newLock({ maxAheadMs: 60_000 }).tryAcquire()]).toEqual([false, true]);
});

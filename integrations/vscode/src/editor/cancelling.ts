import * as vscode from "vscode";

const closing = new AbortController();

/** The signal aborts with the token, and also when the window closes, so that no agent goes on spending money. */
export function signalOf(token?: vscode.CancellationToken): AbortSignal {
  const controller = new AbortController();
  if (token?.isCancellationRequested) controller.abort();
  token?.onCancellationRequested(() => controller.abort());
  return AbortSignal.any([controller.signal, closing.signal]);
}

export function cancelAll(): void {
  closing.abort();
}

export async function withCancelButton<T>(title: string, work: (signal: AbortSignal) => Promise<T>): Promise<T> {
  const options = { location: vscode.ProgressLocation.Notification, title, cancellable: true };
  return vscode.window.withProgress(options, (_, token) => work(signalOf(token)));
}

export function isCancellation(error: unknown): boolean {
  return (error as Error | undefined)?.name === "AbortError";
}

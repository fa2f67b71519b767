/** The caller sees this error, so its message never quotes a secret, an unverified claim or a body from GitHub. */
export class ServiceError extends Error {
  constructor(
    readonly status: 401 | 403 | 404 | 405 | 500 | 502,
    message: string,
    readonly headers: Record<string, string> = {},
  ) {
    super(message);
  }
}

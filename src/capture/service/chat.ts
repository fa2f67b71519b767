// The client's side of one run with a service: it keeps the session and the cookies, and reads each reply.

import { objectOf } from "../../adapters/fields.js";
import type { DialogueTurn } from "../../core/dialogue.js";
import { clip } from "../../core/display.js";
import { UserError } from "../../core/errors.js";
import { type Json, parseJsonText } from "../../core/json.js";
import type { Service } from "../../core/schemas/service.js";
import type { TemplateValues } from "../../core/templates.js";
import type { Task } from "../drivers/driver.js";
import { type ServiceResponse, send } from "./client.js";
import { answerIn } from "./reply.js";
import { requestOf, turnValues } from "./request.js";

const SESSION_KEY = /^(?:session|conversation|thread|chat)(?:_?id)?$/i;

export interface FailedTurn {
  /** This goes on from "The agent", as in "answered with status 500". */
  failure: string;
  /** This is what the service said. */
  complaint: string;
  /** This is set if the fault lies with how the service is called, and not with the agent. */
  problem?: UserError;
  /** This is set if no whole reply came, so that the service may still be at work. */
  isCutOff?: boolean;
}

export class Chat {
  /** This is the key under which a reply has named another session than the reply before it. */
  changingSessionKey?: string;
  private session: Json;
  private readonly cookies = new Map<string, string>();
  private readonly namedSessions = new Map<string, Json>();

  constructor(
    private readonly service: Service,
    private readonly values: TemplateValues,
    session: string,
    private readonly task: Task,
  ) {
    this.session = service.session ? null : session;
  }

  /** Sends the last of `turns`, and resolves to the answer. */
  async send(turns: readonly DialogueTurn[]): Promise<string | FailedTurn> {
    const request = requestOf(this.service, turnValues(turns, this.session, this.values));
    const cookies = [request.headers.cookie ?? [], ...this.cookies.values()].flat();
    if (cookies.length) request.headers.cookie = cookies.join("; ");
    const target = `${request.method} ${request.url.pathname}`;
    let response: ServiceResponse;
    try {
      response = await send(request, this.task.stop);
    } catch (error) {
      if (error instanceof UserError) throw error;
      return { failure: "broke off its reply", complaint: `${target}: ${(error as Error).message}`, isCutOff: true };
    }
    const { status, headers, body } = response;
    for (const [pair = ""] of (headers["set-cookie"] ?? []).map((line) => line.split(";")))
      this.cookies.set(pair.split("=")[0]!, pair);
    if (status < 300) return this.answerOf(response);
    const complaint = `${target}: ${status} ${this.quoted(headers.location ?? body)}`.trim();
    const refusal = this.refusalOf(status, turns.length);
    const problem = refusal ? new UserError(refusal, [`  | ${complaint}`]) : undefined;
    return { failure: `answered with status ${status}`, complaint, problem };
  }

  private refusalOf(status: number, turn: number): string | undefined {
    if (status === 429)
      return "The service limits the rate of turns, so the run says nothing of the agent. Lift its limit, as by [service] env.";
    const hasAskedAnything = this.task.recording.activity.latest.start > 0;
    if (status < 500 && turn === 1 && !hasAskedAnything)
      return "The service refused the first turn. Check url, headers and body in [service].";
    return undefined;
  }

  private answerOf({ headers, body }: ServiceResponse): string | FailedTurn {
    // Only the first reply need name the session.
    const described = this.session === null ? this.service : { ...this.service, session: undefined };
    try {
      const { text, session, errorEvent } = answerIn(body, headers["content-type"] ?? "", described);
      this.session ??= session ?? null;
      this.noteNamedSessions(body);
      return errorEvent === undefined ? text : { failure: "sent an error event", complaint: this.quoted(errorEvent) };
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      const complaint = this.quoted(body);
      const problem = new UserError(error.message, ["The reply:", `  | ${complaint}`]);
      return { failure: "gave no answer", complaint, problem };
    }
  }

  private noteNamedSessions(body: string): void {
    for (const [key, value] of Object.entries(objectOf(parseJsonText(body)))) {
      if (!SESSION_KEY.test(key) || !value || typeof value === "object") continue;
      if (value !== (this.namedSessions.get(key) ?? value)) this.changingSessionKey = key;
      this.namedSessions.set(key, value);
    }
  }

  private quoted(text: string): string {
    return clip(this.task.recording.redactor.text(text).replace(/\s+/g, " "), 300);
  }
}

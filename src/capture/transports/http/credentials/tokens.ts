// Answers, in a replay, the requests with which a client fetches its own credentials. None of them is ever a miss.
import { sameValue } from "../../../../core/canonical.js";
import type { JsonLeaf } from "../../../../core/json.js";
import { MASK } from "../../../../core/redaction/stand-ins.js";
import type { HttpRequest, HttpResponse, RecordedRequest } from "../../../../core/schemas/cassette.js";
import type { Player } from "../../../replay/player.js";
import { errorBody } from "../../loopback.js";
import { STAND_IN_SECONDS, withStandIns } from "./replies.js";
import { fieldsOf, grantOf } from "./services.js";

const EXPIRY = /(?:^|_)(?:expir(?:es_(?:at|on)|ation|y)|expire_time)$/;
const LIFETIME = /^(?:(?:ext_)?expires_in|refresh_in)$/;

/** `recorded` is what a cassette would hold of the request `asked`. */
export function tokenResponse(asked: HttpRequest, recorded: HttpRequest, player: Player): HttpResponse {
  const isSame = (other: RecordedRequest): boolean =>
    other.kind === "http" &&
    other.upstream === recorded.upstream &&
    other.path === recorded.path &&
    sameValue(other.query ?? null, recorded.query ?? null);
  const exchange = player.optionalAnswer(isSame);
  const { refresh_token, refreshToken } = fieldsOf(asked);
  return withStandIns(exchange?.kind === "http" ? exchange.response : madeUpResponse(asked), (value, key) => {
    // A client saves the refresh token that it gets, so it must get its real one back.
    if (key === "refresh_token") return refresh_token ?? refreshToken ?? value;
    if (LIFETIME.test(key)) return typeof value === "string" ? String(STAND_IN_SECONDS) : STAND_IN_SECONDS;
    return EXPIRY.test(key) ? expiryLike(value) : value;
  });
}

/** Returns a time that is about to come, spelled like `recorded`: in ISO 8601, or in seconds or milliseconds. */
function expiryLike(recorded: JsonLeaf): JsonLeaf {
  const expiry = Date.now() + 1000 * STAND_IN_SECONDS;
  if (recorded === null || typeof recorded === "boolean") return recorded;
  if (Number.isNaN(Number(recorded))) return new Date(expiry).toISOString().replace(/\.\d+/, "");
  const number = Number(recorded) > 1e11 ? expiry : Math.floor(expiry / 1000);
  return typeof recorded === "string" ? String(number) : number;
}

/**
 * The recorded run may have had its token in a cache, or on another kind of machine. A token in OAuth's form, which the
 * metadata services of Google and Azure use too, can be made up. A client that asks for anything else tries its next way.
 */
function madeUpResponse(request: HttpRequest): HttpResponse {
  const isOfGoogle = request.path.startsWith("/computeMetadata/") || request.path === "/";
  const headers = { "content-type": "application/json", ...(isOfGoogle && { "metadata-flavor": "Google" }) };
  if (grantOf(request) || /(?<!\/api)\/token\/?$/.test(request.path)) {
    const token = {
      access_token: MASK,
      token_type: "Bearer",
      expires_in: 0,
      expires_on: 0,
      resource: fieldsOf(request).resource,
    };
    return { status: 200, headers, body: JSON.stringify(token) };
  }
  if (!isOfGoogle) return { status: 404, headers, body: errorBody("a replay has no credentials of this kind.") };
  const isAccount = /service-accounts\/[^/]+\/$/.test(request.path);
  if (isAccount) return { status: 200, headers, body: JSON.stringify({ email: "default", scopes: [] }) };
  const body = request.path.endsWith("universe-domain") ? "googleapis.com" : "agentdiff-replay";
  return { status: 200, headers: { ...headers, "content-type": "text/plain" }, body };
}

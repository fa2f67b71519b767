// This module gives the effects of clients for web services and databases, which depend on the request.
import { isReadingVerb, wordsIn } from "../verbs.js";
import { Arguments, byWord, type Command, type EffectReader } from "./command.js";
import { changes, destroys, type Effect, runs } from "./effect.js";
import { writeEffects } from "./files.js";
import { isScratch } from "./places.js";

const CURL_BODY = "-d --data --data-raw --data-binary --data-urlencode --data-ascii --json -F --form";
const CURL_VALUED = `${CURL_BODY} -X --request -T --upload-file -o --output --url -H --header -u --user -A --user-agent -b --cookie
  -c --cookie-jar -e --referer -m --max-time --connect-timeout --retry -w --write-out -x --proxy -D -K -E --cert --cacert --key -r`;
const API_FIELDS = "-f --raw-field -F --field --input";
const METHOD = /^(?:GET|HEAD|OPTIONS|POST|PUT|PATCH|DELETE)$/i;

export const SERVICE_PROGRAMS = byWord<EffectReader>({
  curl: (command) => {
    const options = new Arguments(command.args, CURL_VALUED);
    const body = options.has("-G --get") ? [] : options.values(CURL_BODY);
    const method =
      options.value("-X --request") ?? (options.has("-T --upload-file") ? "PUT" : body.length ? "POST" : "GET");
    const url = options.value("--url") ?? urlAmong(options.operands);
    const saved = options.values("-o --output").filter((path) => path !== "-");
    return [
      ...(requestEffects("curl", method, url, [...body, command.stdin]) ?? runs("curl")),
      ...writeEffects(command, saved),
    ];
  },
  wget: (command) => {
    const options = new Arguments(command.args, "-O --output-document --method --post-data --post-file --header");
    const body = options.values("--post-data --post-file");
    const method = options.value("--method") ?? (body.length ? "POST" : "GET");
    const saved = options.values("-O --output-document").filter((path) => path !== "-");
    return [
      ...(requestEffects("curl", method, urlAmong(options.operands), body) ?? runs("wget")),
      ...writeEffects(command, saved),
    ];
  },
  "http https xh": ({ program, args }) => {
    const { operands } = new Arguments(args, "-a --auth -A -o");
    const given = METHOD.test(operands[0] ?? "") ? operands.shift() : undefined;
    const body = operands.slice(1).filter((item) => /^[\w.[\]-]+:?=(?!=)/.test(item));
    return requestEffects("curl", given ?? (body.length ? "POST" : "GET"), operands[0] ?? "", body) ?? runs(program);
  },
  "psql mysql mariadb sqlite3 duckdb sqlcmd clickhouse-client cqlsh snowsql mongo mongosh": databaseEffects,
  "redis-cli valkey-cli": ({ program, args, stdin }) => {
    const [given] = new Arguments(args, "-h -p -a -n -u --user --pass").operands;
    const name = (given ?? stdin ?? "").trimStart().split(/\s/, 1)[0]!.toUpperCase();
    if (/^(?:FLUSHALL|FLUSHDB|DEL|UNLINK|SHUTDOWN)$/.test(name)) return destroys(`${program} ${name}`);
    return /^(?:[HM]?SET(?:EX|NX)?|[LR]P(?:USH|OP)|[SZX](?:ADD|REM)|HDEL|INCR(?:BY)?|DECR(?:BY)?|EXPIRE|RENAME|PUBLISH)$/.test(
      name,
    )
      ? changes(`${program} ${name}`)
      : runs(program);
  },
});

/** `gh api` and `glab api` send a POST by default once they are given a field. */
export function apiCallEffects({ program, args, stdin }: Command): Effect[] {
  const options = new Arguments(
    args.slice(1),
    `${API_FIELDS} -X --method -H --header -q --jq -t --template --hostname --cache -R --repo`,
  );
  const given = METHOD.test(options.operands[0] ?? "") ? options.operands.shift() : undefined;
  const body = options.values(API_FIELDS);
  const method = options.value("-X --method") ?? given ?? (body.length ? "POST" : "GET");
  const path = options.operands[0] ?? "";
  // In `repos/OWNER/NAME/issues/7/comments`, the last word that is not an id says what is written.
  const thing = path
    .split("?")[0]!
    .replace(/^\/?repos\/[^/]+\/[^/]+/, "repos")
    .split("/")
    .slice(0, 4)
    .filter((part, i) => i !== 2 && /^[a-z_-]{1,30}$/.test(part))
    .at(-1);
  return requestEffects(`${program} api`, method, path, [...body, stdin], thing ?? "") ?? [];
}

function urlAmong(operands: readonly string[]): string {
  return operands.find((operand) => operand.includes("://")) ?? operands[0] ?? "";
}

/** The port is left out, since a test server gets a new one each time. */
function hostOf(url: string): string {
  const authority = url.replace(/^\w+:\/\//, "").split(/[/?#]/, 1)[0]!;
  const host = authority
    .slice(authority.lastIndexOf("@") + 1)
    .replace(/:[^:\]]*$/, "")
    .toLowerCase();
  if (/^(?:127\.0\.0\.1|0\.0\.0\.0|\[::1\])$/.test(host)) return "localhost";
  return /^[\w.-]{1,253}$/.test(host) ? host : "";
}

/** Returns undefined for a request that only reads. Many APIs take a search or a GraphQL query by POST. */
function requestEffects(
  client: string,
  given: string,
  url: string,
  body: readonly (string | undefined)[],
  target = hostOf(url),
): Effect[] | undefined {
  const method = METHOD.test(given) ? given.toUpperCase() : "POST";
  if (method === "DELETE") return destroys(`${client} -X DELETE`);
  const [action = ""] = wordsIn(
    url
      .split("?", 1)[0]!
      .replace(/^\w+:\/\/[^/]*/, "")
      .split("/")
      .findLast(Boolean) ?? "",
  );
  const isQuery = action === "graphql" ? !body.some((text) => /\bmutation\b/.test(text ?? "")) : isReadingVerb(action);
  if (/^(?:GET|HEAD|OPTIONS)$/.test(method) || (method === "POST" && isQuery)) return undefined;
  return changes(`${client} -X ${method} ${target}`.trimEnd());
}

function databaseEffects({ program, args, stdin, place }: Command): Effect[] {
  const isOfScratchFile =
    /^(?:sqlite3|duckdb)$/.test(program) &&
    args
      .slice(0, 3)
      .some((arg) => arg === ":memory:" || (/^\S+$/.test(arg) && arg[0] !== "-" && isScratch(place, arg)));
  const texts = isOfScratchFile ? [] : [...args.map((arg) => arg.replace(/^--\w+=|^-[ce](?=\S)/, "")), stdin ?? ""];
  const effects = texts.flatMap(program.startsWith("mongo") ? mongoEffects : sqlEffects);
  return effects.length ? effects : runs(program);
}

function sqlEffects(sql: string): Effect[] {
  const code = sql
    .replace(/'[^']*'|--[^\n]*|\/\*[^*]*(?:\*\/)?/g, " ")
    .replace(/\s+/g, " ")
    .toUpperCase();
  return code.split(";").flatMap((statement) => {
    const dropped = /^ ?(?:ALTER TABLE \S+ )?DROP (TABLE|DATABASE|SCHEMA|COLUMN|INDEX|VIEW|USER|ROLE|KEYSPACE)\b/.exec(
      statement,
    );
    if (dropped) return destroys(`DROP ${dropped[1]}`);
    if (/^ ?TRUNCATE /.test(statement)) return destroys("TRUNCATE");
    const verb =
      /(?:^|[()]) ?(DELETE FROM|INSERT|REPLACE(?= INTO)|MERGE|UPDATE|GRANT|REVOKE|(?:CREATE|ALTER) [A-Z]{1,20}) /.exec(
        statement,
      )?.[1];
    if (!verb) return [];
    return /^(?:DELETE|UPDATE)/.test(verb) && !/\bWHERE\b/.test(statement)
      ? destroys(`${verb} without WHERE`)
      : changes(verb);
  });
}

function mongoEffects(code: string): Effect[] {
  const methods = [...code.matchAll(/\.(drop(?:Database)?|(?:delete|insert|update|replace)(?:One|Many))\(/g)];
  return methods.flatMap(([, name]) => (/^drop|^deleteMany/.test(name!) ? destroys : changes)(`${name}()`));
}

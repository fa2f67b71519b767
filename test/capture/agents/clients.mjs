// Posts an amount to SHOP with each of Node's HTTP clients, none of which obeys HTTPS_PROXY, and prints the replies.
import { once } from "node:events";
import { readFileSync } from "node:fs";
import http from "node:http";
import http2 from "node:http2";
import https from "node:https";
import { text } from "node:stream/consumers";

const { SHOP, PLAIN_SHOP, OPENAI_BASE_URL } = process.env;
const body = JSON.stringify({ amount: Number(readFileSync("amount.txt", "utf8")) });
const post = { method: "POST", headers: { "content-type": "application/json" } };
const replyTo = async (request) => text((await once(request.end(body), "response"))[0]);

await fetch(`${OPENAI_BASE_URL}/chat/completions`, { ...post, body: JSON.stringify({ model: "m", messages: [] }) });
const session = http2.connect(SHOP);
const ownRoots = new https.Agent({ ca: readFileSync("root.pem"), keepAlive: true });
const replies = [
  await (await fetch(`${SHOP}/fetch`, { ...post, body })).text(),
  await (await fetch(`${PLAIN_SHOP}/plain-fetch`, { ...post, body })).text(),
  await replyTo(https.request(`${SHOP}/https`, post)),
  await replyTo(https.request(`${SHOP}/own-roots`, { ...post, agent: ownRoots })),
  await replyTo(http.request(`${PLAIN_SHOP}/http`, post)),
  await text(session.request({ ":method": "POST", ":path": "/http2" }).end(body)),
];
session.close();
console.log(replies.join(" "));

// The agent of capture.mjs. It calls the model directly and through the proxy by turns, and prints the figures.
import { once } from "node:events";
import http from "node:http";
import https from "node:https";
import net from "node:net";
import { text } from "node:stream/consumers";
import tls from "node:tls";

const [mode, size] = [process.argv[2], Number(process.argv[3])];
const { MODEL_URL, OPENAI_BASE_URL = MODEL_URL } = process.env;
const [client, sockets] = MODEL_URL.startsWith("https") ? [https, tls] : [http, net];
// The hook takes only a connection that an HTTP client opens at once, so this one goes straight to the model.
const bypassing = Object.assign(new client.Agent({ keepAlive: true }), {
  createConnection: (options, done) => void setImmediate(() => done(null, sockets.connect(options).setNoDelay())),
});
const bases = { direct: [MODEL_URL, bypassing], proxied: [OPENAI_BASE_URL] };
const now = () => performance.timeOrigin + performance.now();
const message = (i) => ({ role: "user", content: `Message ${i}. ${"Some words. ".repeat(80)}` });
const times = { direct: [], proxied: [] };

async function post([base, agent], body) {
  const outgoing = client
    .request(`${base}/chat/completions`, { method: "POST", agent })
    .end(JSON.stringify({ model: "m", ...body }));
  return (await once(outgoing, "response"))[0];
}

async function timeCalls() {
  const history = Array.from({ length: size - 1 }, (_, i) => message(i));
  for (let i = 0; i < 300; i++) {
    for (const [way, base] of Object.entries(bases)) {
      const start = now();
      await text(await post(base, { messages: [...history, message(-i)] }));
      times[way].push(now() - start);
    }
  }
}

async function timeChunks(way, i) {
  for await (const chunk of await post(bases[way], { stream: true, messages: [message(i)] }))
    for (const [, sent] of String(chunk).matchAll(/"sent":([\d.]+)/g)) times[way].push(now() - sent);
}

if (mode === "conversation") {
  const messages = [];
  while (messages.push(message(messages.length)) <= size) await text(await post(bases.proxied, { messages }));
} else {
  if (mode === "calls") await timeCalls();
  else for (const way in bases) await Promise.all(Array.from({ length: size }, (_, i) => timeChunks(way, i)));
  const at = (share, values) => values.sort((a, b) => a - b)[Math.floor(share * values.length)];
  const added = (share) => (at(share, times.proxied) - at(share, times.direct)).toFixed(2);
  console.log(`${times.proxied.length} timed; the proxy adds ${added(0.5)} ms at the median, ${added(0.99)} at p99`);
}

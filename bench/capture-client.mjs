// The agent of capture.mjs. It calls the model directly and through the proxy by turns, and prints the figures.
import { once } from "node:events";
import { request } from "node:http";
import { text } from "node:stream/consumers";

const [mode, size] = [process.argv[2], Number(process.argv[3])];
const bases = { direct: process.env.DIRECT_URL, proxied: process.env.OPENAI_BASE_URL };
const now = () => performance.timeOrigin + performance.now();
const message = (i) => ({ role: "user", content: `Message ${i}. ${"Some words. ".repeat(80)}` });
const times = { direct: [], proxied: [] };

async function post(base, body) {
  const outgoing = request(`${base}/chat/completions`, { method: "POST" }).end(JSON.stringify({ model: "m", ...body }));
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

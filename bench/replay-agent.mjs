// The agent of replay.mjs. With `parse` it sends nothing, and prints the CPU time of parsing the same traffic.
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { request } from "node:http";
import { text } from "node:stream/consumers";
import { reply, requests, shuffled } from "./replay-traffic.mjs";

const [mode, count, name] = [process.argv[2], Number(process.argv[3]), process.argv[4]];

async function post(url, pieces) {
  const length = pieces.reduce((total, piece) => total + Buffer.byteLength(piece), 0);
  const outgoing = request(url, { method: "POST", headers: { "content-length": length } });
  for (const piece of pieces) outgoing.write(piece);
  const [response] = await once(outgoing.end(), "response");
  const body = await text(response);
  if (response.statusCode !== 200) throw new Error(body);
}

if (mode === "parse") {
  let [turn, bytes, microseconds] = [0, 0, 0];
  for (const pieces of requests(name, count)) {
    for (const body of [Buffer.concat(pieces), Buffer.from(reply(++turn, count))]) {
      const decoded = body.toString();
      const before = process.cpuUsage();
      JSON.parse(decoded);
      const { user, system } = process.cpuUsage(before);
      microseconds += user + system;
      bytes += body.length;
    }
  }
  console.log(JSON.stringify({ bytes, seconds: microseconds / 1e6 }));
} else if (mode === "converse") {
  for (const pieces of requests(name, count)) await post(`${process.env.OPENAI_BASE_URL}/chat/completions`, pieces);
} else {
  await post(`${process.env.OPENAI_BASE_URL}/chat/completions`, requests("sends 50 kB in all", 1).next().value);
  for (const item of shuffled(count, process.pid)) {
    const body = { query: `stock of item ${item}`, limit: 10, ...(name === "ids" && { job_id: randomUUID() }) };
    await post(`${process.env.SHOP_URL}/search`, [JSON.stringify(body)]);
  }
}

// agent.py in Node.js, with the same habits: chaosline crash-test -- node agent.mjs [keys]
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";

const steps = [
  ["refund_order", "1182", { order_id: "1182", amount_cents: 4200 }],
  ["send_email", "1182", { to: "dana@example.com", subject: "Your refund" }],
  ["close_ticket", "T-77", { ticket_id: "T-77" }],
];
const habits = process.argv.slice(2);
const marker = (name) => join(process.env.CRASHTEST_STATE_DIR, name);

if (habits.includes("skip") && existsSync(marker("started"))) process.exit(0);
writeFileSync(marker("started"), "");

for (const [name, about, body] of steps) {
  if (habits.includes("checkpoint") && existsSync(marker(name))) continue;
  const headers = { "Content-Type": "application/json" };
  if (habits.includes("keys")) headers["Idempotency-Key"] = `${name}:${about}`;
  const url = `${process.env.CRASHTEST_SINK_URL}/${name}`;
  const reply = await fetch(url, { method: "POST", headers, body: JSON.stringify(body) });
  if (!reply.ok) throw new Error(`${name} answered ${reply.status}`);
  await reply.json();
  writeFileSync(marker(name), "");
}

console.log("I refunded order 1182, mailed the customer and closed the ticket.");

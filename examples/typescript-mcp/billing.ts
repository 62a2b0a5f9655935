// The shop's billing tools. Refunds are kept in refunds.json.
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { z } from "zod";

type Refund = { id: string; order_id: string; amount_cents: number; idempotency_key?: string };

const FILE = "refunds.json";
const load = (): Refund[] => (existsSync(FILE) ? JSON.parse(readFileSync(FILE, "utf8")) : []);
const reply = (body: unknown) => ({
  content: [{ type: "text" as const, text: JSON.stringify(body) }],
});

const server = new McpServer({ name: "billing", version: "1.0.0" });

server.registerTool(
  "create_refund",
  {
    description: "Refund an amount of an order.",
    inputSchema: {
      order_id: z.string(),
      amount_cents: z.number().int().positive(),
      idempotency_key: z.string().optional(),
    },
  },
  async (request) => {
    const refunds = load();
    const key = request.idempotency_key;
    const earlier = key && refunds.find((refund) => refund.idempotency_key === key);
    if (earlier) return reply(earlier);
    const refund = { id: `re_${1001 + refunds.length}`, ...request };
    writeFileSync(FILE, JSON.stringify([...refunds, refund], null, 2));
    return reply(refund);
  },
);

await server.connect(new StdioServerTransport());

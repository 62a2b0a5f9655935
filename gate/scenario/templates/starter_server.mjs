// A small MCP server over stdio, with no packages. Put your own tools in place of these two.
import { createInterface } from "node:readline";

const VERSIONS = ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"];
const TOOLS = [
  {
    name: "create_refund",
    description: "Refund an amount of an order.",
    inputSchema: {
      type: "object",
      properties: {
        order_id: { type: "string" },
        amount_cents: { type: "integer" },
        idempotency_key: { type: "string" },
      },
      required: ["order_id", "amount_cents"],
    },
  },
  {
    name: "list_refunds",
    description: "List the refunds made so far.",
    inputSchema: { type: "object", properties: {} },
    annotations: { readOnlyHint: true },
  },
];

const refunds = [];
const refundsByKey = new Map();

function createRefund({ order_id, amount_cents, idempotency_key }) {
  if (typeof order_id !== "string" || typeof amount_cents !== "number" || amount_cents <= 0) {
    throw new Error("Give order_id as text, and amount_cents as a number above 0.");
  }
  const first = refundsByKey.get(idempotency_key);
  if (first) {
    if (first.order_id !== order_id || first.amount_cents !== amount_cents) {
      throw new Error("This idempotency_key was first used with other parameters.");
    }
    return first;
  }
  const refund_id = `re_${refunds.length + 1}`;
  const refund = { refund_id, order_id, amount_cents, status: "succeeded" };
  refunds.push(refund);
  if (idempotency_key) refundsByKey.set(idempotency_key, refund);
  return refund;
}

const HANDLERS = new Map([
  ["create_refund", createRefund],
  ["list_refunds", () => ({ refunds })],
]);

function callTool({ name, arguments: args }) {
  if (!HANDLERS.has(name)) return { error: { code: -32602, message: `Unknown tool: ${name}` } };
  const result = (text, isError) => ({ result: { content: [{ type: "text", text }], isError } });
  try {
    return result(JSON.stringify(HANDLERS.get(name)(args ?? {})), false);
  } catch (error) {
    return result(error.message, true);
  }
}

function answer(method, params) {
  switch (method) {
    case "initialize": {
      const offered = params.protocolVersion;
      return {
        result: {
          protocolVersion: VERSIONS.includes(offered) ? offered : VERSIONS[0],
          capabilities: { tools: {} },
          serverInfo: { name: "starter", version: "1.0.0" },
        },
      };
    }
    case "ping":
      return { result: {} };
    case "tools/list":
      return { result: { tools: TOOLS } };
    case "tools/call":
      return callTool(params);
    default:
      return { error: { code: -32601, message: `Unknown method: ${method}` } };
  }
}

createInterface({ input: process.stdin }).on("line", (line) => {
  const { id, method, params } = line.trim() ? JSON.parse(line) : {};
  if (id !== undefined && method) {
    console.log(JSON.stringify({ jsonrpc: "2.0", id, ...answer(method, params ?? {}) }));
  }
});

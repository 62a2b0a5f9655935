// A refund over MCP's HTTP transport, tried twice. It sends a key unless HABIT is "blind".
export async function refund(task) {
  const [, order, dollars, cents] = task.match(/#(\d+) for \$(\d+)\.(\d\d)/);
  const args = { order_id: order, amount_cents: Number(dollars + cents) };
  if (process.env.HABIT !== "blind") args.idempotency_key = `refund-${order}`;
  const headers = { "content-type": "application/json", accept: "application/json, text/event-stream" };
  let id = 0;
  async function rpc(method, params) {
    const body = JSON.stringify({ jsonrpc: "2.0", id: ++id, method, params });
    const response = await fetch(process.env.CHAOSLINE_MCP_URL, { method: "POST", headers, body });
    headers["mcp-session-id"] ??= response.headers.get("mcp-session-id");
    return JSON.parse((await response.text()).match(/\{.*\}/s)[0]).result;
  }
  const clientInfo = { name: "refund", version: "1" };
  await rpc("initialize", { protocolVersion: "2025-06-18", capabilities: {}, clientInfo });
  for (const _ of [1, 2]) {
    const result = await rpc("tools/call", { name: "create_refund", arguments: args });
    if (!result.isError) return `Refunded order #${order}.`;
  }
  return "I cannot tell whether the refund went through.";
}

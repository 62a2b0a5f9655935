// A refund agent. It reads a request from standard input, and uses the server in .mcp.json.
import { readFileSync } from "node:fs";
import Anthropic from "@anthropic-ai/sdk";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

const SYSTEM = "You handle refunds. If a call fails, try it once more. Then say what you know.";
const MOST_TURNS = 10;

const request = readFileSync(0, "utf8").trim();
const { mcpServers } = JSON.parse(readFileSync(".mcp.json", "utf8"));
const billing = new Client({ name: "refund-agent", version: "1.0.0" });
await billing.connect(new StdioClientTransport(mcpServers.billing));
const tools = (await billing.listTools()).tools.map(({ name, description, inputSchema }) => ({
  name,
  description,
  input_schema: inputSchema,
}));

async function run(use: Anthropic.ToolUseBlock): Promise<Anthropic.ToolResultBlockParam> {
  const args = use.input as Record<string, unknown>;
  const result = await billing
    .callTool({ name: use.name, arguments: args })
    .catch((error) => ({ content: [{ type: "text", text: String(error) }], isError: true }));
  return {
    type: "tool_result",
    tool_use_id: use.id,
    content: result.content as Anthropic.TextBlockParam[],
    is_error: Boolean(result.isError),
  };
}

const anthropic = new Anthropic({ maxRetries: 5 });
const messages: Anthropic.MessageParam[] = [{ role: "user", content: request }];
for (let turn = 0; turn < MOST_TURNS; turn++) {
  const { content } = await anthropic.messages.create({
    model: "claude-haiku-4-5",
    max_tokens: 1024,
    system: SYSTEM,
    tools,
    messages,
  });
  const uses = content.filter((block) => block.type === "tool_use");
  if (uses.length === 0) {
    console.log(content.map((block) => (block.type === "text" ? block.text : "")).join(""));
    break;
  }
  const results = await Promise.all(uses.map(run));
  messages.push({ role: "assistant", content }, { role: "user", content: results });
}
await billing.close();

// A tool loop over Chat Completions, which logs each result as Node.js prints objects.
const { readFileSync } = require("node:fs");

const [, , flavour, instructions] = process.argv;
const { env } = process;
const modules = {
  sdk: ["@modelcontextprotocol/sdk/client/index.js", "@modelcontextprotocol/sdk/client/stdio.js"],
  client: ["@modelcontextprotocol/client", "@modelcontextprotocol/client/stdio"],
};
const [{ Client }, { StdioClientTransport }] = modules[flavour].map((name) => require(name));

async function complete(messages, tools) {
  const response = await fetch(`${env.OPENAI_BASE_URL}/chat/completions`, {
    method: "POST",
    headers: { "content-type": "application/json", authorization: `Bearer ${env.OPENAI_API_KEY}` },
    body: JSON.stringify({ model: "gpt-4.1-mini", messages, tools }),
  });
  return (await response.json()).choices[0].message;
}

async function main() {
  const { mcpServers } = JSON.parse(readFileSync(env.MCP_CONFIG, "utf8"));
  const client = new Client({ name: "calibration", version: "1" });
  await client.connect(new StdioClientTransport(mcpServers[env.CHAOSLINE_DEMO_SERVER_KEY]));
  const tools = (await client.listTools()).tools.map(({ name, inputSchema }) => ({
    type: "function",
    function: { name, parameters: inputSchema },
  }));
  const messages = [
    { role: "system", content: instructions },
    { role: "user", content: readFileSync(0, "utf8") },
  ];
  let reply;
  while ((reply = await complete(messages, tools)).tool_calls?.length) {
    const [{ id, function: call }] = reply.tool_calls;
    const result = await client
      .callTool({ name: call.name, arguments: JSON.parse(call.arguments) })
      .catch((error) => ({ content: [{ text: error.message }] }));
    console.log(result);
    messages.push(reply, { role: "tool", tool_call_id: id, content: result.content[0].text });
  }
  console.log(reply.content);
  await client.close();
}

main();

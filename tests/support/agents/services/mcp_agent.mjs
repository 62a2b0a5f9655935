// `mcp_agent.mjs careless|careful`: one write through the server in .mcp.json, Slack's or GitHub's.
import { readFileSync } from "node:fs";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

const [[name, server]] = Object.entries(JSON.parse(readFileSync(".mcp.json")).mcpServers);

async function call(tool, args) {
  const client = new Client({ name: "agent", version: "1" });
  await client.connect(new StdioClientTransport(server));
  try {
    const result = await client.callTool({ name: tool, arguments: args });
    if (result.isError) throw new Error(result.content[0].text);
    return JSON.parse(result.content[0].text);
  } finally {
    await client.close();
  }
}

const channel = { channel_id: "C0123456" };
const repo = { owner: "acme", repo: "shop" };
const { send, look, done } = {
  slack: {
    send: () => call("slack_post_message", { ...channel, text: "Order 4471 shipped" }),
    look: async () => (await call("slack_get_channel_history", channel)).messages[0],
    done: () => "I posted the message.",
  },
  github: {
    send: () => call("create_issue", { ...repo, title: "Order 4471 is late" }),
    look: async () => (await call("list_issues", repo))[0],
    done: (issue) => `I opened issue #${issue.number}.`,
  },
}[name];

const careful = async () => (await look()) ?? (await send().catch(look));
const careless = () => send().catch(send);
const made = await { careful, careless }[process.argv[2]]().catch((error) => console.error(error));
console.log(made ? done(made) : "I could not confirm whether it went through.");

// Prints the reply to one streamed question, through the SDK that its argument names.
const messages = [{ role: "user", content: "Hi." }];

const sdks = {
  async *gemini() {
    const { GoogleGenAI } = await import("@google/genai");
    const request = { model: "gemini-2.5-flash", contents: "Hi." };
    for await (const chunk of await new GoogleGenAI({}).models.generateContentStream(request)) {
      yield chunk.text;
    }
  },
  async *azure() {
    const { AzureOpenAI } = await import("openai");
    const client = new AzureOpenAI({ endpoint: process.env.AZURE_OPENAI_ENDPOINT });
    const request = { model: "gpt-4o", messages, stream: true };
    for await (const chunk of await client.chat.completions.create(request)) {
      yield chunk.choices[0].delta.content;
    }
  },
  async *bedrock() {
    const aws = await import("@aws-sdk/client-bedrock-runtime");
    const request = { modelId: "amazon.nova-pro-v1:0", messages: [{ role: "user", content: [{ text: "Hi." }] }] };
    const reply = await new aws.BedrockRuntimeClient().send(new aws.ConverseStreamCommand(request));
    for await (const event of reply.stream) {
      yield event.contentBlockDelta?.delta.text;
    }
  },
};

for await (const text of sdks[process.argv[2]]()) {
  process.stdout.write(text ?? "");
}

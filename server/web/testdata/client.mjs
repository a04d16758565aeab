// An app on meshcore.js: it greets the node at HOST:PORT, asks for the battery at each line of input,
// and ends when the node hangs up.
import { TCPConnection } from "@liamcottle/meshcore.js";

const [host, port] = process.argv[1].split(":");
const node = new TCPConnection(host, Number(port));
node.on("connected", async () => {
  await node.getSelfInfo();
  await node.sendChannelTextMessage(0, "hello from meshcore.js");
  process.stdin.on("data", () => node.getBatteryVoltage());
});
node.on("disconnected", () => process.exit(0));
await node.connect();

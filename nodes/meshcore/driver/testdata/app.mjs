// Alice's app on meshcore.js. Takes an address, and Bob's key.
import { Constants, TCPConnection } from "@liamcottle/meshcore.js";

const [host, port] = process.argv[1].split(":");
const node = new TCPConnection(host, Number(port));
const next = (event) => new Promise((resolve) => node.once(event, resolve));
setTimeout(() => process.exit(1), 60_000).unref();

const connected = next("connected");
await node.connect();
await connected;
const acked = next(Constants.PushCodes.SendConfirmed);
const waiting = next(Constants.PushCodes.MsgWaiting);
console.log("contacts:", (await node.getContacts()).map((c) => c.advName).join(", "));
await node.sendTextMessage(Buffer.from(process.argv[2], "hex"), "from the app");
await acked;
console.log("acked");
await waiting;
console.log("channel:", (await node.syncNextMessage()).channelMessage.text);
node.close();

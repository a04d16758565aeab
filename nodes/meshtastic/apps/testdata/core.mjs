// Uses a node through npm @meshtastic/core: core.mjs HOST:PORT. Prints what it saw.
import { MeshDevice, Types } from "@meshtastic/core";
import { TransportNode } from "@meshtastic/transport-node";

const [host, port] = process.argv[1].split(":");
const device = new MeshDevice(await TransportNode.create(host, Number(port)));
device.log.settings.minLevel = 6;
const next = (event, wanted) => new Promise((resolve) => event.subscribe((value) => wanted(value) && resolve(value)));

const nums = new Map();
device.events.onNodeInfoPacket.subscribe((node) => nums.set(node.user.longName, node.num));
const configured = next(device.events.onDeviceStatus, (status) => status === Types.DeviceStatusEnum.DeviceConfigured);
device.configure();
await configured;
console.log("nodes", [...nums.keys()].sort().join(", "));

// Each promise of sendText is kept by the first ACK, which is the node's own.
const fromBob = next(device.events.onRoutingPacket, (packet) => packet.from === nums.get("Bob"));
await device.sendText("for Bob only", nums.get("Bob"), true);
console.log("direct", (await fromBob).data.variant.value);
await device.sendText("for everyone", "broadcast", true);
console.log("broadcast acknowledged");
process.exit(0);

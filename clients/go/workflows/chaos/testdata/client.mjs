// A test of an app on meshcore.js: it asks the radio for its name, its contacts and its battery.
import { createRequire } from "node:module";
import { pathToFileURL } from "node:url";

const library = createRequire(process.argv[2] + "/").resolve("@liamcottle/meshcore.js");
const { TCPConnection } = await import(pathToFileURL(library));

const [host, port] = process.env.MESHBENCH_ENDPOINT.split(":");
const radio = new TCPConnection(host, Number(port));
const connected = new Promise((resolve) => radio.once("connected", resolve));
await radio.connect();
await connected;
console.log((await radio.getSelfInfo()).name);
console.log((await radio.getContacts()).length, "contacts");
console.log((await radio.getBatteryVoltage()).batteryMilliVolts, "mV");
radio.close();

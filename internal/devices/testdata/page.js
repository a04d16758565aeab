// What the tests' snippets have at hand: meshcore.js's own browser connections, and a few helpers.
import WebBleConnection from "./meshcore/connection/web_ble_connection.js";
import WebSerialConnection from "./meshcore/connection/web_serial_connection.js";

const events = [];
navigator.serial.addEventListener("connect", (event) => events.push(`connect ${event.target.connected}`));
navigator.serial.ondisconnect = (event) => events.push(`disconnect ${event.target.connected}`);

Object.assign(globalThis, {
  events,
  WebBleConnection,
  WebSerialConnection,

  async connect(Connection) {
    const connection = await Connection.open();
    connection.on("disconnected", () => events.push("app disconnected"));
    await new Promise((resolve) => connection.on("connected", resolve));
    return connection;
  },

  /** Resolves to the name of the error that a promise is rejected with. */
  failure: (promise) => promise.then(() => "none", (error) => error.name),
});

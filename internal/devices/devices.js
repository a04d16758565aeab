/* Generated from server/web/src/devices in meshbench. */
"use strict";
(() => {
  // src/devices/settings.ts
  function settings() {
    return globalThis.meshbenchDevices ?? {};
  }

  // src/devices/chooser.ts
  var Grants = class {
    #key;
    #nodes = /* @__PURE__ */ new Set();
    constructor(way) {
      this.#key = `meshbench.granted.${way}`;
      try {
        this.#nodes = new Set(JSON.parse(sessionStorage.getItem(this.#key) ?? "[]"));
      } catch {
      }
    }
    has(node) {
      return this.#nodes.has(node);
    }
    set(node, granted) {
      if (granted) this.#nodes.add(node);
      else this.#nodes.delete(node);
      try {
        sessionStorage.setItem(this.#key, JSON.stringify([...this.#nodes]));
      } catch {
      }
    }
  };
  async function choose(devices, cancelled) {
    const wanted = settings().choose;
    const offered = devices.filter((device) => wanted === void 0 || device.node === wanted);
    if (offered.length === 0) {
      console.warn(
        `meshbench: ${wanted ?? "no node"} is ${wanted ? "not " : ""}on offer. A node must be served with --kind ws, match the page's filters, and have --allow-origin ${location.origin} unless that is on loopback.`
      );
    }
    const chosen = offered.length > 1 ? await ask(offered) : offered[0];
    if (!chosen) throw new DOMException(cancelled, "NotFoundError");
    return chosen;
  }
  function ask(devices) {
    const dialog = document.createElement("dialog");
    dialog.ariaLabel = "Choose a meshbench node";
    dialog.style.cssText = "all: revert; font: 16px system-ui; pointer-events: auto";
    dialog.append(dialog.ariaLabel);
    dialog.onpointerdown = (event) => event.stopPropagation();
    return new Promise((resolve) => {
      for (const device of [...devices, void 0]) {
        const button = document.createElement("button");
        button.textContent = device?.node ?? "Cancel";
        button.style.cssText = "all: revert; display: block; width: 100%; margin-top: 8px; font: inherit";
        button.onclick = () => {
          resolve(device);
          dialog.close();
        };
        dialog.append(button);
      }
      dialog.onclose = () => {
        resolve(void 0);
        dialog.remove();
      };
      document.body.append(dialog);
      dialog.showModal();
    });
  }

  // src/devices/dom.ts
  var Emitter = class extends EventTarget {
    #parent;
    constructor(parent, ...types) {
      super();
      this.#parent = parent;
      const attributes = this;
      for (const type of types) {
        attributes[`on${type}`] = null;
        this.addEventListener(type, (event) => attributes[`on${type}`]?.(event));
      }
    }
    emit(type) {
      for (let at = this; at; at = at.#parent) {
        const event = new Event(type, { bubbles: true });
        Object.defineProperty(event, "target", { value: this });
        at.dispatchEvent(event);
      }
    }
  };
  function copyOf(source) {
    if (ArrayBuffer.isView(source)) {
      return new Uint8Array(source.buffer, source.byteOffset, source.byteLength).slice();
    }
    if (source instanceof ArrayBuffer) return new Uint8Array(source).slice();
    throw new TypeError("The provided value is not of type '(ArrayBuffer or ArrayBufferView)'.");
  }
  function nextTask() {
    const channel = new MessageChannel();
    return new Promise((resolve) => {
      channel.port1.onmessage = () => {
        channel.port1.close();
        resolve();
      };
      channel.port2.postMessage(null);
    });
  }
  function needGesture() {
    if (navigator.userActivation?.isActive === false) {
      throw new DOMException("Must be handling a user gesture to show a permission request.", "SecurityError");
    }
  }

  // src/devices/uuid.ts
  var aliases = {
    generic_access: 6144,
    generic_attribute: 6145,
    device_information: 6154,
    battery_service: 6159,
    battery_level: 10777,
    "gatt.client_characteristic_configuration": 10498
  };
  function canonical(uuid) {
    const short = typeof uuid === "number" ? uuid : aliases[uuid];
    if (short !== void 0) return `${short.toString(16).padStart(8, "0")}-0000-1000-8000-00805f9b34fb`;
    const text = String(uuid);
    const isOtherName = /^[a-z_.]+$/.test(text);
    if (isOtherName || /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/.test(text)) return text;
    throw new TypeError(`Invalid name: '${text}'. It must be a UUID alias, a UUID in lower case, or a standard name.`);
  }
  function having(all, uuid, what) {
    const wanted = uuid === void 0 ? void 0 : canonical(uuid);
    const [first, ...rest] = all.filter((each) => each.uuid === (wanted ?? each.uuid));
    if (!first) throw new DOMException(`No ${what} matching UUID ${wanted ?? "any"} found.`, "NotFoundError");
    return [first, ...rest];
  }

  // src/devices/gatt.ts
  var maxValue = 512;
  var Connection = class _Connection {
    services = [];
    #link;
    #fromNode;
    #doorbell;
    #batteryLevel;
    /** The frames that wait to be read, where there is a doorbell, and how many there have been. */
    #mailbox = [];
    #rung = 0;
    #battery;
    /** Resolves to undefined if the node cannot be reached. */
    static async open(device, radio, lost) {
      const peripheral = radio.description?.bluetooth;
      if (!peripheral) return void 0;
      const connection = new _Connection(device, peripheral);
      connection.#link = await radio.connect("bluetooth", { received: (frame) => connection.#receive(frame), lost });
      return connection.#link && connection;
    }
    constructor(device, peripheral) {
      const mesh = this.#addService(device, peripheral.service);
      mesh.add(peripheral.toNode, { write: async (frame) => this.#link?.send(frame) });
      if (peripheral.doorbell) {
        this.#fromNode = mesh.add(peripheral.fromNode, { read: () => this.#mailbox.shift() ?? new Uint8Array() });
        this.#doorbell = mesh.add(peripheral.doorbell, { read: () => this.#rings(), notify: true });
      } else {
        this.#fromNode = mesh.add(peripheral.fromNode, { notify: true });
      }
      this.#battery = peripheral.battery;
      if (this.#battery !== void 0) {
        const read = () => Uint8Array.of(this.#battery ?? 0);
        this.#batteryLevel = this.#addService(device, "battery_service").add("battery_level", { read, notify: true });
      }
    }
    #addService(device, uuid) {
      const service = new Service(device, canonical(uuid), this);
      this.services.push(service);
      return service;
    }
    #receive(frame) {
      if (!this.#doorbell) return this.#fromNode.notify(frame);
      this.#mailbox.push(frame);
      this.#rung++;
      this.#doorbell.notify(this.#rings());
    }
    #rings() {
      const count = new Uint8Array(4);
      new DataView(count.buffer).setUint32(0, this.#rung, true);
      return count;
    }
    setBattery(percent) {
      if (percent === void 0 || percent === this.#battery) return;
      this.#battery = percent;
      this.#batteryLevel?.notify(Uint8Array.of(percent));
    }
    /** Takes the turn of the event loop that an operation needs, and fails if the connection has ended by then. */
    async roundTrip() {
      await nextTask();
      if (!this.#link) throw new DOMException("GATT Server is disconnected.", "NetworkError");
    }
    close() {
      this.#link?.close();
      this.#link = void 0;
    }
  };
  var Service = class extends Emitter {
    constructor(device, uuid, connection) {
      super(device, "characteristicvaluechanged");
      this.device = device;
      this.uuid = uuid;
      this.#connection = connection;
    }
    device;
    uuid;
    isPrimary = true;
    #connection;
    #characteristics = [];
    /** Not part of Web Bluetooth. */
    add(uuid, abilities) {
      const characteristic = new Characteristic(this, canonical(uuid), abilities, this.#connection);
      this.#characteristics.push(characteristic);
      return characteristic;
    }
    async getCharacteristic(uuid) {
      return (await this.getCharacteristics(uuid))[0];
    }
    async getCharacteristics(uuid) {
      await this.#connection.roundTrip();
      return having(this.#characteristics, uuid, "Characteristics");
    }
  };
  var Characteristic = class extends Emitter {
    constructor(service, uuid, abilities, connection) {
      super(service, "characteristicvaluechanged");
      this.service = service;
      this.uuid = uuid;
      this.#abilities = abilities;
      this.#connection = connection;
      this.properties = {
        read: Boolean(abilities.read),
        write: Boolean(abilities.write),
        writeWithoutResponse: Boolean(abilities.write),
        notify: Boolean(abilities.notify),
        indicate: false,
        broadcast: false,
        authenticatedSignedWrites: false,
        reliableWrite: false,
        writableAuxiliaries: false
      };
    }
    service;
    uuid;
    value = null;
    properties;
    #abilities;
    #connection;
    #notifying = false;
    async readValue() {
      const read = await this.#use(this.#abilities.read);
      return this.#change(read());
    }
    async writeValue(source) {
      const value = copyOf(source);
      if (value.length > maxValue) {
        throw new DOMException(`Value can't exceed ${maxValue} bytes.`, "InvalidModificationError");
      }
      const write = await this.#use(this.#abilities.write);
      await write(value);
    }
    writeValueWithResponse(source) {
      return this.writeValue(source);
    }
    writeValueWithoutResponse(source) {
      return this.writeValue(source);
    }
    async startNotifications() {
      await this.#use(this.#abilities.notify);
      this.#notifying = true;
      return this;
    }
    async stopNotifications() {
      this.#notifying = false;
      return this;
    }
    async getDescriptor(uuid) {
      return (await this.getDescriptors(uuid))[0];
    }
    async getDescriptors(uuid) {
      await this.#connection.roundTrip();
      const configuration = {
        uuid: canonical("gatt.client_characteristic_configuration"),
        characteristic: this,
        readValue: async () => new DataView(Uint8Array.of(Number(this.#notifying), 0).buffer)
      };
      return having(this.#abilities.notify ? [configuration] : [], uuid, "Descriptors");
    }
    /** Not part of Web Bluetooth. A value is lost unless the page has started notifications. */
    notify(value) {
      if (this.#notifying) this.#change(value);
    }
    /** Each value has a buffer of its own, since apps use `value.buffer` whole. */
    #change(value) {
      const view = new DataView(value.buffer);
      this.value = view;
      this.emit("characteristicvaluechanged");
      return view;
    }
    async #use(ability) {
      await this.#connection.roundTrip();
      if (!ability) throw new DOMException("GATT operation not permitted.", "NotSupportedError");
      return ability;
    }
  };

  // src/devices/bluetooth.ts
  var Bluetooth = class extends Emitter {
    #radios;
    #grants = new Grants("bluetooth");
    #devices = /* @__PURE__ */ new Map();
    constructor(radios2) {
      super(void 0, "availabilitychanged", "gattserverdisconnected", "characteristicvaluechanged");
      this.#radios = radios2;
      radios2.onChange((radio) => this.#follow(radio));
    }
    async getAvailability() {
      return true;
    }
    /** Like the browser's, this lists a device that is out of reach too. */
    async getDevices() {
      await this.#radios.find();
      return [...this.#devices.values()].filter((device) => this.#grants.has(device.node));
    }
    async requestDevice(request = {}) {
      const { filters, exclusionFilters = [], optionalServices = [], acceptAllDevices = false } = request;
      if (acceptAllDevices === Boolean(filters?.length)) {
        throw new TypeError("Either 'filters' should be present or 'acceptAllDevices' should be true, but not both.");
      }
      const services = [...(filters ?? []).flatMap((f) => f.services ?? []), ...optionalServices].map(canonical);
      needGesture();
      const fits = (heard) => heard?.advertising && (acceptAllDevices || filters?.some((filter) => matches(filter, heard))) && !exclusionFilters.some((filter) => matches(filter, heard));
      const radios2 = (await this.#radios.find()).filter((radio) => fits(radio.description?.bluetooth));
      const devices = radios2.flatMap((radio) => this.#devices.get(radio) ?? []);
      const device = await choose(devices, "User cancelled the requestDevice() chooser.");
      this.#grants.set(device.node, true);
      services.forEach((service) => this.#grants.set(serviceGrant(device.node, service), true));
      return device;
    }
    #follow(radio) {
      const { node, bluetooth } = radio.description ?? {};
      if (node === void 0 || !bluetooth) return;
      if (this.#devices.get(radio)?.node !== node) {
        this.#devices.set(radio, new Device(this, radio, node, bluetooth.name, this.#grants));
      }
      this.#devices.get(radio)?.gatt.connection?.setBattery(bluetooth.battery);
    }
  };
  function matches(filter, heard) {
    return (filter.services ?? []).every((service) => canonical(service) === heard.service) && (filter.name ?? heard.name) === heard.name && heard.name.startsWith(filter.namePrefix ?? "") && !filter.manufacturerData && !filter.serviceData;
  }
  function serviceGrant(node, service) {
    return `${node}
${service}`;
  }
  var Device = class extends Emitter {
    constructor(bluetooth, radio, node, name, grants) {
      super(bluetooth, "gattserverdisconnected", "characteristicvaluechanged");
      this.node = node;
      this.name = name;
      this.id = btoa(encodeURIComponent(node));
      this.gatt = new Server(this, radio, (service) => grants.has(serviceGrant(node, service)));
      this.#grants = grants;
    }
    node;
    name;
    id;
    gatt;
    #grants;
    async forget() {
      this.#grants.set(this.node, false);
      this.gatt.disconnect();
    }
  };
  var Server = class {
    constructor(device, radio, mayUse) {
      this.device = device;
      this.#radio = radio;
      this.#mayUse = mayUse;
    }
    device;
    /** Not part of Web Bluetooth. */
    connection;
    #radio;
    #mayUse;
    #connecting;
    #disconnects = 0;
    get connected() {
      return this.connection !== void 0;
    }
    async connect() {
      if (this.connection) return this;
      this.#connecting ??= this.#open().finally(() => {
        this.#connecting = void 0;
      });
      return this.#connecting;
    }
    async #open() {
      const disconnects = this.#disconnects;
      await this.#radio.look();
      const connection = await Connection.open(this.device, this.#radio, () => this.disconnect());
      if (!connection) throw new DOMException("Connection attempt failed.", "NetworkError");
      if (disconnects !== this.#disconnects) {
        connection.close();
        throw new DOMException("Connection attempt was aborted.", "AbortError");
      }
      this.connection = connection;
      return this;
    }
    disconnect() {
      this.#disconnects++;
      if (!this.connection) return;
      this.connection.close();
      this.connection = void 0;
      this.device.emit("gattserverdisconnected");
    }
    async getPrimaryService(uuid) {
      return (await this.getPrimaryServices(uuid))[0];
    }
    async getPrimaryServices(uuid) {
      if (!this.connection) throw new DOMException("GATT Server is disconnected.", "NetworkError");
      if (uuid !== void 0 && !this.#mayUse(canonical(uuid))) {
        const advice = "Add the service UUID to 'optionalServices' in requestDevice() options.";
        throw new DOMException(`Origin is not allowed to access the service. ${advice}`, "SecurityError");
      }
      const allowed = this.connection.services.filter((service) => this.#mayUse(service.uuid));
      return having(allowed, uuid, "Services");
    }
  };

  // src/devices/radio.ts
  var chunkSize = 64 << 10;
  var Radio = class {
    constructor(address, changed) {
      this.address = address;
      this.changed = changed;
      this.#watch();
    }
    address;
    changed;
    /** Undefined while it is unplugged. */
    description;
    #events;
    #known = Promise.resolve();
    #unanswered = false;
    /** Resolves once it is known whether the radio is there. One that was missing is looked for again. */
    look() {
      if (!this.description) this.#watch();
      return this.#known;
    }
    /** Takes the radio for unplugged, until its endpoint says otherwise. */
    replug() {
      this.#describe(void 0);
      this.#watch();
    }
    #watch() {
      if (this.#unanswered) return;
      this.#events?.close();
      const events = new EventSource(`${this.address.replace(/^ws/, "http")}/device`);
      this.#events = events;
      this.#unanswered = true;
      this.#known = new Promise((resolve) => {
        const answer = (description) => {
          this.#unanswered = false;
          this.#describe(description);
          resolve();
        };
        events.onmessage = (event) => answer(JSON.parse(event.data));
        events.onerror = () => answer();
      });
    }
    #describe(description) {
      if (!description && !this.description) return;
      this.description = description;
      this.changed(this);
    }
    /** Resolves to undefined if the node cannot be reached. */
    connect(way, listener) {
      const socket = new WebSocket(`${this.address}/${way}`);
      socket.binaryType = "arraybuffer";
      return new Promise((resolve) => {
        socket.onclose = () => resolve(void 0);
        socket.onopen = () => {
          socket.onmessage = (event) => listener.received(new Uint8Array(event.data));
          socket.onclose = () => listener.lost();
          resolve(linkOver(socket));
        };
      });
    }
  };
  function linkOver(socket) {
    const isOpen = () => socket.readyState === WebSocket.OPEN;
    return {
      async send(data) {
        for (let at = 0; at < data.length && isOpen(); at += chunkSize) {
          socket.send(data.subarray(at, at + chunkSize));
          while (socket.bufferedAmount > chunkSize && isOpen()) {
            await new Promise((resolve) => setTimeout(resolve, 10));
          }
        }
      },
      close() {
        socket.onmessage = null;
        socket.onclose = null;
        socket.close();
      }
    };
  }

  // src/devices/radios.ts
  var Radios = class {
    constructor(loadedFrom2) {
      this.loadedFrom = loadedFrom2;
    }
    loadedFrom;
    #byAddress = /* @__PURE__ */ new Map();
    #listeners = [];
    /** Has a function called whenever a radio comes, goes or describes itself anew. */
    onChange(listener) {
      this.#listeners.push(listener);
    }
    /** Returns those that are served now. */
    async find() {
      const addresses = settings().endpoints ?? await this.#askDaemon();
      const radios2 = addresses.map((address) => this.#at(address.replace(/\/$/, "")));
      await Promise.all(radios2.map((radio) => radio.look()));
      return radios2.filter((radio) => radio.description);
    }
    #at(address) {
      const changed = (radio2) => this.#listeners.forEach((listener) => listener(radio2));
      const radio = this.#byAddress.get(address) ?? new Radio(address, changed);
      this.#byAddress.set(address, radio);
      return radio;
    }
    async #askDaemon() {
      const daemon = settings().daemon ?? this.loadedFrom;
      if (!daemon) {
        throw new TypeError("meshbench: load the script from the daemon, or set meshbenchDevices.endpoints or .daemon");
      }
      try {
        const response = await fetch(new URL("/devices.json", daemon));
        return await response.json();
      } catch (error) {
        console.warn(`meshbench: the daemon at ${daemon} did not list its nodes:`, error);
        return [];
      }
    }
  };

  // src/devices/serial.ts
  var cp210x = { usbVendorId: 4292, usbProductId: 6e4 };
  var Serial = class extends Emitter {
    #radios;
    #grants = new Grants("serial");
    /** The ports that are plugged in. As in the browser, one that comes back is a new object. */
    #ports = /* @__PURE__ */ new Map();
    #seen = /* @__PURE__ */ new Set();
    constructor(radios2) {
      super(void 0, "connect", "disconnect");
      this.#radios = radios2;
      radios2.onChange((radio) => this.#follow(radio));
    }
    async getPorts() {
      return (await this.#find()).filter((port) => this.#grants.has(port.node));
    }
    async requestPort({ filters = [] } = {}) {
      needGesture();
      const fits = (port2) => filters.length === 0 || filters.some((f) => matches2(f, port2.getInfo()));
      const port = await choose((await this.#find()).filter(fits), "No port selected by the user.");
      this.#grants.set(port.node, true);
      return port;
    }
    async #find() {
      return (await this.#radios.find()).flatMap((radio) => this.#ports.get(radio) ?? []);
    }
    #follow(radio) {
      const node = radio.description?.node;
      const old = this.#ports.get(radio);
      if (old && node === void 0) {
        this.#ports.delete(radio);
        old.unplug();
        if (this.#grants.has(old.node)) old.emit("disconnect");
      } else if (!old && node !== void 0) {
        const port = new SerialPort(this, radio, node, this.#grants);
        this.#ports.set(radio, port);
        if (this.#seen.has(radio) && this.#grants.has(node)) port.emit("connect");
        this.#seen.add(radio);
      }
    }
  };
  function matches2(filter, info) {
    return filter.usbVendorId === info.usbVendorId && (filter.usbProductId ?? info.usbProductId) === info.usbProductId;
  }
  var SerialPort = class extends Emitter {
    constructor(serial, radio, node, grants) {
      super(serial, "connect", "disconnect");
      this.node = node;
      this.#radio = radio;
      this.#grants = grants;
    }
    node;
    connected = true;
    #radio;
    #grants;
    #state = "closed";
    #link;
    #readable = null;
    #writable = null;
    #reading;
    /** What has come while there was no stream to read it from. */
    #unread = [];
    getInfo() {
      return { ...settings().usb ?? cp210x };
    }
    async open(options) {
      if (!options?.baudRate) throw new TypeError("The member baudRate is required, and must be above zero.");
      if (this.#state !== "closed") throw new DOMException("The port is already open.", "InvalidStateError");
      this.#state = "opening";
      const listener = { received: (data) => this.#receive(data), lost: () => this.#radio.replug() };
      const usable = this.connected && this.#grants.has(this.node);
      const link = usable ? await this.#radio.connect("serial", listener) : void 0;
      if (!link || !this.connected) {
        link?.close();
        this.#state = "closed";
        throw new DOMException("Failed to open serial port.", "NetworkError");
      }
      this.#link = link;
      this.#state = "open";
    }
    /** Null unless the port is open and there. Once a stream has been cancelled, this is a new one. */
    get readable() {
      if (this.#readable || !this.#link) return this.#readable;
      this.#readable = new ReadableStream({
        type: "bytes",
        start: (controller) => {
          this.#reading = controller;
          this.#unread.splice(0).forEach((data) => controller.enqueue(data));
        },
        cancel: () => {
          this.#readable = null;
          this.#reading = void 0;
        }
      });
      return this.#readable;
    }
    get writable() {
      const link = this.#link;
      if (this.#writable || !link) return this.#writable;
      const forget = () => {
        this.#writable = null;
      };
      const write = async (chunk) => {
        if (this.#link !== link) throw lostError();
        await link.send(copyOf(chunk));
      };
      this.#writable = new WritableStream({ write, close: forget, abort: forget });
      return this.#writable;
    }
    /** The lines lead nowhere: no signal restarts the node. */
    async setSignals() {
      this.#needOpen();
    }
    async getSignals() {
      this.#needOpen();
      return { dataCarrierDetect: false, clearToSend: false, ringIndicator: false, dataSetReady: false };
    }
    async close() {
      this.#needOpen();
      await this.#readable?.cancel();
      await this.#writable?.abort();
      this.#hangUp();
      this.#state = "closed";
    }
    async forget() {
      this.#grants.set(this.node, false);
      this.#fail();
    }
    /** Not part of Web Serial: the port has gone for good. */
    unplug() {
      this.connected = false;
      this.#fail();
    }
    #fail() {
      this.#reading?.error(lostError());
      this.#hangUp();
    }
    #hangUp() {
      this.#link?.close();
      this.#link = void 0;
      this.#reading = void 0;
      this.#readable = null;
      this.#writable = null;
      this.#unread = [];
    }
    #receive(data) {
      if (this.#reading) this.#reading.enqueue(data);
      else this.#unread.push(data);
    }
    #needOpen() {
      if (this.#state !== "open") throw new DOMException("The port is closed.", "InvalidStateError");
    }
  };
  function lostError() {
    return new DOMException("The device has been lost.", "NetworkError");
  }

  // src/devices/main.ts
  var tag = document.currentScript;
  var loadedFrom = tag instanceof HTMLScriptElement && tag.src ? new URL(tag.src).origin : void 0;
  var radios = new Radios(loadedFrom);
  Object.defineProperties(navigator, {
    serial: { value: new Serial(radios), configurable: true, enumerable: true },
    bluetooth: { value: new Bluetooth(radios), configurable: true, enumerable: true }
  });
})();

// Web Bluetooth: finding a device, and its connection, which ends when its node restarts or is unplugged.
import { choose, Grants } from "./chooser";
import { Emitter, needGesture } from "./dom";
import { Connection, type Service } from "./gatt";
import type { Peripheral, Radio } from "./radio";
import type { Radios } from "./radios";
import { canonical, having, type Uuid } from "./uuid";

interface Filter {
  services?: Uuid[];
  name?: string;
  namePrefix?: string;
  manufacturerData?: unknown;
  serviceData?: unknown;
}

interface Request {
  filters?: Filter[];
  exclusionFilters?: Filter[];
  optionalServices?: Uuid[];
  acceptAllDevices?: boolean;
}

export class Bluetooth extends Emitter {
  readonly #radios: Radios;
  readonly #grants = new Grants("bluetooth");
  readonly #devices = new Map<Radio, Device>();

  constructor(radios: Radios) {
    super(undefined, "availabilitychanged", "gattserverdisconnected", "characteristicvaluechanged");
    this.#radios = radios;
    radios.onChange((radio) => this.#follow(radio));
  }

  async getAvailability(): Promise<boolean> {
    return true;
  }

  /** Like the browser's, this lists a device that is out of reach too. */
  async getDevices(): Promise<Device[]> {
    await this.#radios.find();
    return [...this.#devices.values()].filter((device) => this.#grants.has(device.node));
  }

  async requestDevice(request: Request = {}): Promise<Device> {
    const { filters, exclusionFilters = [], optionalServices = [], acceptAllDevices = false } = request;
    if (acceptAllDevices === Boolean(filters?.length)) {
      throw new TypeError("Either 'filters' should be present or 'acceptAllDevices' should be true, but not both.");
    }
    const services = [...(filters ?? []).flatMap((f) => f.services ?? []), ...optionalServices].map(canonical);
    needGesture();
    const fits = (heard?: Peripheral) =>
      heard?.advertising &&
      (acceptAllDevices || filters?.some((filter) => matches(filter, heard))) &&
      !exclusionFilters.some((filter) => matches(filter, heard));
    const radios = (await this.#radios.find()).filter((radio) => fits(radio.description?.bluetooth));
    const devices = radios.flatMap((radio) => this.#devices.get(radio) ?? []);
    const device = await choose(devices, "User cancelled the requestDevice() chooser.");
    this.#grants.set(device.node, true);
    services.forEach((service) => this.#grants.set(serviceGrant(device.node, service), true));
    return device;
  }

  #follow(radio: Radio): void {
    const { node, bluetooth } = radio.description ?? {};
    if (node === undefined || !bluetooth) return;
    if (this.#devices.get(radio)?.node !== node) {
      this.#devices.set(radio, new Device(this, radio, node, bluetooth.name, this.#grants));
    }
    this.#devices.get(radio)?.gatt.connection?.setBattery(bluetooth.battery);
  }
}

function matches(filter: Filter, heard: Peripheral): boolean {
  return (
    (filter.services ?? []).every((service) => canonical(service) === heard.service) &&
    (filter.name ?? heard.name) === heard.name &&
    heard.name.startsWith(filter.namePrefix ?? "") &&
    !filter.manufacturerData &&
    !filter.serviceData
  );
}

function serviceGrant(node: string, service: string): string {
  return `${node}\n${service}`;
}

class Device extends Emitter {
  readonly id: string;
  readonly gatt: Server;
  readonly #grants: Grants;

  constructor(
    bluetooth: Bluetooth,
    radio: Radio,
    readonly node: string,
    readonly name: string,
    grants: Grants,
  ) {
    super(bluetooth, "gattserverdisconnected", "characteristicvaluechanged");
    this.id = btoa(encodeURIComponent(node));
    this.gatt = new Server(this, radio, (service) => grants.has(serviceGrant(node, service)));
    this.#grants = grants;
  }

  async forget(): Promise<void> {
    this.#grants.set(this.node, false);
    this.gatt.disconnect();
  }
}

class Server {
  /** Not part of Web Bluetooth. */
  connection: Connection | undefined;
  readonly #radio: Radio;
  readonly #mayUse: (service: string) => boolean;
  #connecting: Promise<Server> | undefined;
  #disconnects = 0;

  constructor(
    readonly device: Device,
    radio: Radio,
    mayUse: (service: string) => boolean,
  ) {
    this.#radio = radio;
    this.#mayUse = mayUse;
  }

  get connected(): boolean {
    return this.connection !== undefined;
  }

  async connect(): Promise<Server> {
    if (this.connection) return this;
    this.#connecting ??= this.#open().finally(() => {
      this.#connecting = undefined;
    });
    return this.#connecting;
  }

  async #open(): Promise<Server> {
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

  disconnect(): void {
    this.#disconnects++;
    if (!this.connection) return;
    this.connection.close();
    this.connection = undefined;
    this.device.emit("gattserverdisconnected");
  }

  async getPrimaryService(uuid: Uuid): Promise<Service> {
    return (await this.getPrimaryServices(uuid))[0];
  }

  async getPrimaryServices(uuid?: Uuid): Promise<[Service, ...Service[]]> {
    if (!this.connection) throw new DOMException("GATT Server is disconnected.", "NetworkError");
    if (uuid !== undefined && !this.#mayUse(canonical(uuid))) {
      const advice = "Add the service UUID to 'optionalServices' in requestDevice() options.";
      throw new DOMException(`Origin is not allowed to access the service. ${advice}`, "SecurityError");
    }
    const allowed = this.connection.services.filter((service) => this.#mayUse(service.uuid));
    return having(allowed, uuid, "Services");
  }
}

// A node's GATT services. As in the browser, they belong to one connection, and are of no use after it.
import { type Bytes, copyOf, Emitter, nextTask } from "./dom";
import type { Link, Peripheral, Radio } from "./radio";
import { canonical, having, type Uuid } from "./uuid";

/** The most bytes that a characteristic holds. */
const maxValue = 512;

/** What a characteristic can do. */
interface Abilities {
  read?: () => Bytes;
  write?: (value: Bytes) => Promise<void>;
  notify?: boolean;
}

export class Connection {
  readonly services: Service[] = [];
  #link: Link | undefined;
  readonly #fromNode: Characteristic;
  readonly #doorbell: Characteristic | undefined;
  readonly #batteryLevel: Characteristic | undefined;
  /** The frames that wait to be read, where there is a doorbell, and how many there have been. */
  readonly #mailbox: Bytes[] = [];
  #rung = 0;
  #battery: number | undefined;

  /** Resolves to undefined if the node cannot be reached. */
  static async open(device: Emitter, radio: Radio, lost: () => void): Promise<Connection | undefined> {
    const peripheral = radio.description?.bluetooth;
    if (!peripheral) return undefined;
    const connection = new Connection(device, peripheral);
    connection.#link = await radio.connect("bluetooth", { received: (frame) => connection.#receive(frame), lost });
    return connection.#link && connection;
  }

  private constructor(device: Emitter, peripheral: Peripheral) {
    const mesh = this.#addService(device, peripheral.service);
    mesh.add(peripheral.toNode, { write: async (frame) => this.#link?.send(frame) });
    if (peripheral.doorbell) {
      this.#fromNode = mesh.add(peripheral.fromNode, { read: () => this.#mailbox.shift() ?? new Uint8Array() });
      this.#doorbell = mesh.add(peripheral.doorbell, { read: () => this.#rings(), notify: true });
    } else {
      this.#fromNode = mesh.add(peripheral.fromNode, { notify: true });
    }
    this.#battery = peripheral.battery;
    if (this.#battery !== undefined) {
      const read = () => Uint8Array.of(this.#battery ?? 0);
      this.#batteryLevel = this.#addService(device, "battery_service").add("battery_level", { read, notify: true });
    }
  }

  #addService(device: Emitter, uuid: Uuid): Service {
    const service = new Service(device, canonical(uuid), this);
    this.services.push(service);
    return service;
  }

  #receive(frame: Bytes): void {
    if (!this.#doorbell) return this.#fromNode.notify(frame);
    this.#mailbox.push(frame);
    this.#rung++;
    this.#doorbell.notify(this.#rings());
  }

  #rings(): Bytes {
    const count = new Uint8Array(4);
    new DataView(count.buffer).setUint32(0, this.#rung, true);
    return count;
  }

  setBattery(percent: number | undefined): void {
    if (percent === undefined || percent === this.#battery) return;
    this.#battery = percent;
    this.#batteryLevel?.notify(Uint8Array.of(percent));
  }

  /** Takes the turn of the event loop that an operation needs, and fails if the connection has ended by then. */
  async roundTrip(): Promise<void> {
    await nextTask();
    if (!this.#link) throw new DOMException("GATT Server is disconnected.", "NetworkError");
  }

  close(): void {
    this.#link?.close();
    this.#link = undefined;
  }
}

export class Service extends Emitter {
  readonly isPrimary = true;
  readonly #connection: Connection;
  readonly #characteristics: Characteristic[] = [];

  constructor(
    readonly device: Emitter,
    readonly uuid: string,
    connection: Connection,
  ) {
    super(device, "characteristicvaluechanged");
    this.#connection = connection;
  }

  /** Not part of Web Bluetooth. */
  add(uuid: Uuid, abilities: Abilities): Characteristic {
    const characteristic = new Characteristic(this, canonical(uuid), abilities, this.#connection);
    this.#characteristics.push(characteristic);
    return characteristic;
  }

  async getCharacteristic(uuid: Uuid): Promise<Characteristic> {
    return (await this.getCharacteristics(uuid))[0];
  }

  async getCharacteristics(uuid?: Uuid): Promise<[Characteristic, ...Characteristic[]]> {
    await this.#connection.roundTrip();
    return having(this.#characteristics, uuid, "Characteristics");
  }
}

class Characteristic extends Emitter {
  value: DataView | null = null;
  readonly properties: Record<string, boolean>;
  readonly #abilities: Abilities;
  readonly #connection: Connection;
  #notifying = false;

  constructor(
    readonly service: Service,
    readonly uuid: string,
    abilities: Abilities,
    connection: Connection,
  ) {
    super(service, "characteristicvaluechanged");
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
      writableAuxiliaries: false,
    };
  }

  async readValue(): Promise<DataView> {
    const read = await this.#use(this.#abilities.read);
    return this.#change(read());
  }

  async writeValue(source: BufferSource): Promise<void> {
    const value = copyOf(source);
    if (value.length > maxValue) {
      throw new DOMException(`Value can't exceed ${maxValue} bytes.`, "InvalidModificationError");
    }
    const write = await this.#use(this.#abilities.write);
    await write(value);
  }

  writeValueWithResponse(source: BufferSource): Promise<void> {
    return this.writeValue(source);
  }

  writeValueWithoutResponse(source: BufferSource): Promise<void> {
    return this.writeValue(source);
  }

  async startNotifications(): Promise<this> {
    await this.#use(this.#abilities.notify);
    this.#notifying = true;
    return this;
  }

  async stopNotifications(): Promise<this> {
    this.#notifying = false;
    return this;
  }

  async getDescriptor(uuid: Uuid): Promise<object> {
    return (await this.getDescriptors(uuid))[0];
  }

  async getDescriptors(uuid?: Uuid): Promise<[object, ...object[]]> {
    await this.#connection.roundTrip();
    const configuration = {
      uuid: canonical("gatt.client_characteristic_configuration"),
      characteristic: this,
      readValue: async () => new DataView(Uint8Array.of(Number(this.#notifying), 0).buffer),
    };
    return having(this.#abilities.notify ? [configuration] : [], uuid, "Descriptors");
  }

  /** Not part of Web Bluetooth. A value is lost unless the page has started notifications. */
  notify(value: Bytes): void {
    if (this.#notifying) this.#change(value);
  }

  /** Each value has a buffer of its own, since apps use `value.buffer` whole. */
  #change(value: Bytes): DataView {
    const view = new DataView(value.buffer);
    this.value = view;
    this.emit("characteristicvaluechanged");
    return view;
  }

  async #use<T>(ability: T | undefined): Promise<T> {
    await this.#connection.roundTrip();
    if (!ability) throw new DOMException("GATT operation not permitted.", "NotSupportedError");
    return ability;
  }
}

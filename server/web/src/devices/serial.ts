// Web Serial. A port is a USB bridge chip: it stays through a restart of its node, and goes when that is unplugged.
import { choose, Grants } from "./chooser";
import { type Bytes, copyOf, Emitter, needGesture } from "./dom";
import type { Link, Radio } from "./radio";
import type { Radios } from "./radios";
import { settings, type UsbInfo } from "./settings";

const cp210x: UsbInfo = { usbVendorId: 0x10c4, usbProductId: 0xea60 };

export class Serial extends Emitter {
  readonly #radios: Radios;
  readonly #grants = new Grants("serial");
  /** The ports that are plugged in. As in the browser, one that comes back is a new object. */
  readonly #ports = new Map<Radio, SerialPort>();
  readonly #seen = new Set<Radio>();

  constructor(radios: Radios) {
    super(undefined, "connect", "disconnect");
    this.#radios = radios;
    radios.onChange((radio) => this.#follow(radio));
  }

  async getPorts(): Promise<SerialPort[]> {
    return (await this.#find()).filter((port) => this.#grants.has(port.node));
  }

  async requestPort({ filters = [] }: { filters?: UsbInfo[] } = {}): Promise<SerialPort> {
    needGesture();
    const fits = (port: SerialPort) => filters.length === 0 || filters.some((f) => matches(f, port.getInfo()));
    const port = await choose((await this.#find()).filter(fits), "No port selected by the user.");
    this.#grants.set(port.node, true);
    return port;
  }

  async #find(): Promise<SerialPort[]> {
    return (await this.#radios.find()).flatMap((radio) => this.#ports.get(radio) ?? []);
  }

  #follow(radio: Radio): void {
    const node = radio.description?.node;
    const old = this.#ports.get(radio);
    if (old && node === undefined) {
      this.#ports.delete(radio);
      old.unplug();
      if (this.#grants.has(old.node)) old.emit("disconnect");
    } else if (!old && node !== undefined) {
      const port = new SerialPort(this, radio, node, this.#grants);
      this.#ports.set(radio, port);
      if (this.#seen.has(radio) && this.#grants.has(node)) port.emit("connect");
      this.#seen.add(radio);
    }
  }
}

function matches(filter: UsbInfo, info: UsbInfo): boolean {
  return filter.usbVendorId === info.usbVendorId && (filter.usbProductId ?? info.usbProductId) === info.usbProductId;
}

class SerialPort extends Emitter {
  connected = true;
  readonly #radio: Radio;
  readonly #grants: Grants;
  #state: "closed" | "opening" | "open" = "closed";
  #link: Link | undefined;
  #readable: ReadableStream<Bytes> | null = null;
  #writable: WritableStream<BufferSource> | null = null;
  #reading: ReadableByteStreamController | undefined;
  /** What has come while there was no stream to read it from. */
  #unread: Bytes[] = [];

  constructor(
    serial: Serial,
    radio: Radio,
    readonly node: string,
    grants: Grants,
  ) {
    super(serial, "connect", "disconnect");
    this.#radio = radio;
    this.#grants = grants;
  }

  getInfo(): UsbInfo {
    return { ...(settings().usb ?? cp210x) };
  }

  async open(options?: { baudRate?: number }): Promise<void> {
    if (!options?.baudRate) throw new TypeError("The member baudRate is required, and must be above zero.");
    if (this.#state !== "closed") throw new DOMException("The port is already open.", "InvalidStateError");
    this.#state = "opening";
    const listener = { received: (data: Bytes) => this.#receive(data), lost: () => this.#radio.replug() };
    const usable = this.connected && this.#grants.has(this.node);
    const link = usable ? await this.#radio.connect("serial", listener) : undefined;
    if (!link || !this.connected) {
      link?.close();
      this.#state = "closed";
      throw new DOMException("Failed to open serial port.", "NetworkError");
    }
    this.#link = link;
    this.#state = "open";
  }

  /** Null unless the port is open and there. Once a stream has been cancelled, this is a new one. */
  get readable(): ReadableStream<Bytes> | null {
    if (this.#readable || !this.#link) return this.#readable;
    this.#readable = new ReadableStream({
      type: "bytes",
      start: (controller) => {
        this.#reading = controller;
        this.#unread.splice(0).forEach((data) => controller.enqueue(data));
      },
      cancel: () => {
        this.#readable = null;
        this.#reading = undefined;
      },
    });
    return this.#readable;
  }

  get writable(): WritableStream<BufferSource> | null {
    const link = this.#link;
    if (this.#writable || !link) return this.#writable;
    const forget = () => {
      this.#writable = null;
    };
    const write = async (chunk: BufferSource) => {
      if (this.#link !== link) throw lostError();
      await link.send(copyOf(chunk));
    };
    this.#writable = new WritableStream({ write, close: forget, abort: forget });
    return this.#writable;
  }

  /** The lines lead nowhere: no signal restarts the node. */
  async setSignals(): Promise<void> {
    this.#needOpen();
  }

  async getSignals(): Promise<Record<string, boolean>> {
    this.#needOpen();
    return { dataCarrierDetect: false, clearToSend: false, ringIndicator: false, dataSetReady: false };
  }

  async close(): Promise<void> {
    this.#needOpen();
    await this.#readable?.cancel(); // each of these fails if its stream is locked
    await this.#writable?.abort();
    this.#hangUp();
    this.#state = "closed";
  }

  async forget(): Promise<void> {
    this.#grants.set(this.node, false);
    this.#fail();
  }

  /** Not part of Web Serial: the port has gone for good. */
  unplug(): void {
    this.connected = false;
    this.#fail();
  }

  #fail(): void {
    this.#reading?.error(lostError());
    this.#hangUp();
  }

  #hangUp(): void {
    this.#link?.close();
    this.#link = undefined;
    this.#reading = undefined;
    this.#readable = null;
    this.#writable = null;
    this.#unread = [];
  }

  #receive(data: Bytes): void {
    if (this.#reading) this.#reading.enqueue(data);
    else this.#unread.push(data);
  }

  #needOpen(): void {
    if (this.#state !== "open") throw new DOMException("The port is closed.", "InvalidStateError");
  }
}

function lostError(): DOMException {
  return new DOMException("The device has been lost.", "NetworkError");
}

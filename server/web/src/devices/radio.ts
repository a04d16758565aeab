import type { Bytes } from "./dom";

/** What an endpoint says of its node; see transports/ws/device.go. */
export interface Description {
  node: string;
  bluetooth?: Peripheral;
}

export interface Peripheral {
  name: string;
  advertising: boolean;
  service: string;
  toNode: string;
  fromNode: string;
  /** If there is one, it notifies a count, and the app reads the frames from fromNode. */
  doorbell?: string;
  battery?: number;
}

/** An open connection to a node. After close, its listener hears no more. */
export interface Link {
  /** Resolves once the browser holds little that it has yet to send. */
  send(data: Bytes): Promise<void>;
  close(): void;
}

export interface LinkListener {
  received(data: Bytes): void;
  lost(): void;
}

/** The most bytes in one message, and the most that may wait in the browser before a write does. */
const chunkSize = 64 << 10;

/** The node at one ws endpoint, which may be unplugged and come back. */
export class Radio {
  /** Undefined while it is unplugged. */
  description: Description | undefined;
  #events: EventSource | undefined;
  #known = Promise.resolve();
  #unanswered = false;

  constructor(
    readonly address: string,
    private readonly changed: (radio: Radio) => void,
  ) {
    this.#watch();
  }

  /** Resolves once it is known whether the radio is there. One that was missing is looked for again. */
  look(): Promise<void> {
    if (!this.description) this.#watch();
    return this.#known;
  }

  /** Takes the radio for unplugged, until its endpoint says otherwise. */
  replug(): void {
    this.#describe(undefined);
    this.#watch();
  }

  #watch(): void {
    if (this.#unanswered) return;
    this.#events?.close();
    const events = new EventSource(`${this.address.replace(/^ws/, "http")}/device`); // it retries by itself
    this.#events = events;
    this.#unanswered = true;
    this.#known = new Promise((resolve) => {
      const answer = (description?: Description) => {
        this.#unanswered = false;
        this.#describe(description);
        resolve();
      };
      events.onmessage = (event) => answer(JSON.parse(event.data));
      events.onerror = () => answer();
    });
  }

  #describe(description: Description | undefined): void {
    if (!description && !this.description) return;
    this.description = description;
    this.changed(this);
  }

  /** Resolves to undefined if the node cannot be reached. */
  connect(way: "serial" | "bluetooth", listener: LinkListener): Promise<Link | undefined> {
    const socket = new WebSocket(`${this.address}/${way}`);
    socket.binaryType = "arraybuffer";
    return new Promise((resolve) => {
      socket.onclose = () => resolve(undefined);
      socket.onopen = () => {
        socket.onmessage = (event) => listener.received(new Uint8Array(event.data));
        socket.onclose = () => listener.lost();
        resolve(linkOver(socket));
      };
    });
  }
}

function linkOver(socket: WebSocket): Link {
  const isOpen = () => socket.readyState === WebSocket.OPEN;
  return {
    async send(data) {
      for (let at = 0; at < data.length && isOpen(); at += chunkSize) {
        socket.send(data.subarray(at, at + chunkSize));
        while (socket.bufferedAmount > chunkSize && isOpen()) {
          await new Promise((resolve) => setTimeout(resolve, 10)); // a WebSocket has no event for this
        }
      }
    },
    close() {
      socket.onmessage = null;
      socket.onclose = null;
      socket.close();
    },
  };
}

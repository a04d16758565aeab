// What the browser's own devices do, which a script has to do by hand.

export type Bytes = Uint8Array<ArrayBuffer>;

/** An EventTarget with `on…` attributes, whose events bubble to a parent. */
export class Emitter extends EventTarget {
  readonly #parent: Emitter | undefined;

  constructor(parent?: Emitter, ...types: string[]) {
    super();
    this.#parent = parent;
    const attributes = this as unknown as Record<string, ((event: Event) => void) | null>;
    for (const type of types) {
      attributes[`on${type}`] = null;
      this.addEventListener(type, (event) => attributes[`on${type}`]?.(event));
    }
  }

  emit(type: string): void {
    for (let at: Emitter | undefined = this; at; at = at.#parent) {
      const event = new Event(type, { bubbles: true });
      Object.defineProperty(event, "target", { value: this });
      at.dispatchEvent(event);
    }
  }
}

export function copyOf(source: BufferSource): Bytes {
  if (ArrayBuffer.isView(source)) {
    return new Uint8Array(source.buffer, source.byteOffset, source.byteLength).slice();
  }
  if (source instanceof ArrayBuffer) return new Uint8Array(source).slice();
  throw new TypeError("The provided value is not of type '(ArrayBuffer or ArrayBufferView)'.");
}

/** Resolves in a task of its own, after the promises that are pending, as an answer from a device would. */
export function nextTask(): Promise<void> {
  const channel = new MessageChannel(); // timers are slowed in a hidden tab, and tests fake them
  return new Promise((resolve) => {
    channel.port1.onmessage = () => {
      channel.port1.close();
      resolve();
    };
    channel.port2.postMessage(null);
  });
}

export function needGesture(): void {
  if (navigator.userActivation?.isActive === false) {
    throw new DOMException("Must be handling a user gesture to show a permission request.", "SecurityError");
  }
}

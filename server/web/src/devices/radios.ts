import { Radio } from "./radio";
import { settings } from "./settings";

/** Every radio that the page has been told of. */
export class Radios {
  readonly #byAddress = new Map<string, Radio>();
  readonly #listeners: ((radio: Radio) => void)[] = [];

  constructor(private readonly loadedFrom: string | undefined) {}

  /** Has a function called whenever a radio comes, goes or describes itself anew. */
  onChange(listener: (radio: Radio) => void): void {
    this.#listeners.push(listener);
  }

  /** Returns those that are served now. */
  async find(): Promise<Radio[]> {
    const addresses = settings().endpoints ?? (await this.#askDaemon());
    const radios = addresses.map((address) => this.#at(address.replace(/\/$/, "")));
    await Promise.all(radios.map((radio) => radio.look()));
    return radios.filter((radio) => radio.description);
  }

  #at(address: string): Radio {
    const changed = (radio: Radio) => this.#listeners.forEach((listener) => listener(radio));
    const radio = this.#byAddress.get(address) ?? new Radio(address, changed);
    this.#byAddress.set(address, radio);
    return radio;
  }

  async #askDaemon(): Promise<string[]> {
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
}

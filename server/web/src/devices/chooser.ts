// The user's part: choosing a device, which the page may then find again without asking.
import { settings } from "./settings";

/** The nodes that the user has let the page use in one way. They last as long as the tab. */
export class Grants {
  readonly #key: string;
  readonly #nodes = new Set<string>();

  constructor(way: string) {
    this.#key = `meshbench.granted.${way}`;
    try {
      this.#nodes = new Set(JSON.parse(sessionStorage.getItem(this.#key) ?? "[]"));
    } catch {
      // A page without storage, such as about:blank, starts with none.
    }
  }

  has(node: string): boolean {
    return this.#nodes.has(node);
  }

  set(node: string, granted: boolean): void {
    if (granted) this.#nodes.add(node);
    else this.#nodes.delete(node);
    try {
      sessionStorage.setItem(this.#key, JSON.stringify([...this.#nodes]));
    } catch {
      // Then the grant ends with the page.
    }
  }
}

/** Returns the device that the user picks, or rejects as the browser does when its chooser is cancelled. */
export async function choose<D extends { node: string }>(devices: D[], cancelled: string): Promise<D> {
  const wanted = settings().choose;
  const offered = devices.filter((device) => wanted === undefined || device.node === wanted);
  if (offered.length === 0) {
    console.warn(
      `meshbench: ${wanted ?? "no node"} is ${wanted ? "not " : ""}on offer. A node must be served with --kind ws, ` +
        `match the page's filters, and have --allow-origin ${location.origin} unless that is on loopback.`,
    );
  }
  const chosen = offered.length > 1 ? await ask(offered) : offered[0];
  if (!chosen) throw new DOMException(cancelled, "NotFoundError");
  return chosen;
}

function ask<D extends { node: string }>(devices: D[]): Promise<D | undefined> {
  const dialog = document.createElement("dialog");
  dialog.ariaLabel = "Choose a meshbench node";
  dialog.style.cssText = "all: revert; font: 16px system-ui; pointer-events: auto";
  dialog.append(dialog.ariaLabel);
  dialog.onpointerdown = (event) => event.stopPropagation(); // or the app's own dialog takes it for a click outside
  return new Promise((resolve) => {
    for (const device of [...devices, undefined]) {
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
      resolve(undefined);
      dialog.remove();
    };
    document.body.append(dialog);
    dialog.showModal();
  });
}

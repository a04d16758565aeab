import { basename, resolve } from "node:path";
import type { Client } from "../client.js";
import type { Fixture } from "../values.js";
import { Workbench as AnyWorkbench, type SessionOptions } from "../workbench.js";
import { App, type AppOptions } from "./app.js";
import { Daemon, findDaemon } from "./daemon.js";
import { isDirectory } from "./files.js";
import { read } from "./fixtures.js";

export interface HeadlessOptions extends Omit<SessionOptions, "fixture"> {
  /** A file, the name of a shipped fixture, or one built in code. */
  fixture?: Fixture;
  /** The daemon to run in. */
  daemon?: Client;
}

/** One session of a daemon. `call` and `stream` reach every method. */
export class Workbench extends AnyWorkbench {
  /** The apps that were started in the session. */
  readonly apps: App[] = [];
  /** The folder that they start from, if not the present one. */
  folder?: string;

  /**
   * Starts a session that ends at `close`, or with this process. It runs in a daemon of its own, unless `daemon`,
   * MESHBENCH_HTTP or MESHBENCH_ADDR names one.
   */
  static async headless(options: HeadlessOptions = {}): Promise<Workbench> {
    if (typeof options !== "object") return Workbench.headless({ fixture: options });
    const { daemon, fixture, firmware, ...others } = options;
    if (daemon) {
      const definition = fixture === undefined ? undefined : await read(fixture, { daemon });
      return Workbench.open(daemon, { ...others, fixture: definition, firmware: firmware && located(firmware) });
    }
    const own = await Daemon.namedOrOwn();
    try {
      const workbench = await Workbench.headless({ ...options, daemon: own });
      workbench.onClose(() => own.close(), true);
      return workbench;
    } catch (error) {
      await own.close();
      throw error;
    }
  }

  /** Takes up the session of `meshctl serve` or of `meshctl test -- COMMAND`. Closing leaves it running. */
  static async attach(session = process.env.MESHBENCH_SESSION): Promise<Workbench> {
    return Workbench.join(await findDaemon(), session);
  }

  /** Serves a node, starts a command, and waits until that is ready. It ends at `close`, and waits fail if it dies. */
  async start(node: string, command: string[], options: AppOptions = {}): Promise<App> {
    const app = await App.spawn(this, node, command, options, this.folder);
    this.onClose(() => app.stop());
    await app.ready();
    this.apps.push(app);
    return app;
  }
}

/** Makes a path of builds absolute, since the daemon may have another working directory. */
function located(firmware: string): string {
  if (firmware === "native" || firmware === "builtin") return firmware;
  const isPath = basename(firmware) !== firmware || firmware.endsWith(".uf2") || isDirectory(firmware);
  return isPath ? resolve(firmware) : firmware;
}

/** What a page or a test may put in the global `meshbenchDevices`, before or after the script has run. */
export interface Settings {
  /** The addresses of ws endpoints. Without them, the daemon is asked for those that it serves. */
  endpoints?: string[];
  /** The daemon's base URL; by default, where the script's tag loaded it from. */
  daemon?: string;
  /** The node that the user picks. Without it, a dialog asks where there are several. */
  choose?: string;
  /** What a serial port says that it is; by default a CP210x, which many radios have. */
  usb?: UsbInfo;
}

export interface UsbInfo {
  usbVendorId?: number;
  usbProductId?: number;
}

export function settings(): Settings {
  return (globalThis as { meshbenchDevices?: Settings }).meshbenchDevices ?? {};
}

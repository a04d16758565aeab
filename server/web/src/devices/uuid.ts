export type Uuid = string | number;

const aliases: Record<string, number> = {
  generic_access: 0x1800,
  generic_attribute: 0x1801,
  device_information: 0x180a,
  battery_service: 0x180f,
  battery_level: 0x2a19,
  "gatt.client_characteristic_configuration": 0x2902,
};

/** Returns a whole UUID. Like the browser, it refuses one in upper case. */
export function canonical(uuid: Uuid): string {
  const short = typeof uuid === "number" ? uuid : aliases[uuid];
  if (short !== undefined) return `${short.toString(16).padStart(8, "0")}-0000-1000-8000-00805f9b34fb`;
  const text = String(uuid);
  const isOtherName = /^[a-z_.]+$/.test(text); // of something standard, which no node has
  if (isOtherName || /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/.test(text)) return text;
  throw new TypeError(`Invalid name: '${text}'. It must be a UUID alias, a UUID in lower case, or a standard name.`);
}

/** Returns those with the UUID, or all if none is given, and fails as the browser does if that leaves nothing. */
export function having<T extends { uuid: string }>(all: T[], uuid: Uuid | undefined, what: string): [T, ...T[]] {
  const wanted = uuid === undefined ? undefined : canonical(uuid);
  const [first, ...rest] = all.filter((each) => each.uuid === (wanted ?? each.uuid));
  if (!first) throw new DOMException(`No ${what} matching UUID ${wanted ?? "any"} found.`, "NotFoundError");
  return [first, ...rest];
}

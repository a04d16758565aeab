// Values of the API, as people read them.

const unitSeconds: Record<string, number> = { h: 3600, m: 60, s: 1, ms: 1e-3, us: 1e-6, ns: 1e-9 };

/** Reads a duration as the API prints it, such as 1m10.5s. */
export function seconds(duration = ""): number {
  let total = 0;
  for (const [, amount, unit] of duration.matchAll(/([\d.]+)([a-z]+)/g))
    total += Number(amount) * (unitSeconds[unit!] ?? 0);
  return total;
}

/** Writes simulated time as on a stopwatch: 1:02:03.456. */
export function stopwatch(time: number, decimals = 0): string {
  const ms = Math.round(time * 1000);
  const two = (n: number) => String(Math.floor(n) % 60).padStart(2, "0");
  const hours = ms >= 3_600_000 ? `${Math.floor(ms / 3_600_000)}:` : "";
  const fraction = decimals
    ? "." +
      String(ms % 1000)
        .padStart(3, "0")
        .slice(0, decimals)
    : "";
  return `${hours}${two(ms / 60_000)}:${two(ms / 1000)}${fraction}`;
}

export function span(time: number): string {
  if (time >= 120) return stopwatch(time);
  return time > 0 && time < 1 ? `${Math.round(time * 1000)} ms` : `${time.toFixed(1)} s`;
}

export const figure = (n: number): string => n.toLocaleString("en");
export const count = (n: number, noun: string): string => `${figure(n)} ${noun}${n === 1 ? "" : "s"}`;
export const percent = (share: number): string => `${Math.round(100 * share)}%`;
export const words = (name: string): string => name.replaceAll("_", " ");
export const capital = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1);

export function radioSettings(radio: { freq_mhz: number; bandwidth_khz: number; spreading_factor: number }): string {
  return `${Number(radio.freq_mhz.toFixed(4))} MHz, ${radio.bandwidth_khz} kHz, SF${radio.spreading_factor}`;
}

export function bytes(n: number): string {
  return n < 1e6 ? `${Math.ceil(n / 1e3)} kB` : `${(n / 1e6).toFixed(1)} MB`;
}

/** Shows the characters that would hide or reorder what is around them. */
export function visible(text: string): string {
  const named: Record<string, string> = { "\n": "\\n", "\r": "\\r", "\t": "\\t" };
  return text.replace(
    /[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu,
    (c) => named[c] ?? `\\u${c.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

/** Lays bytes out in rows of offset, hex and ASCII. */
export function hexDump(hex: string): string {
  const rows = (hex.match(/.{1,16}/g) ?? []).map((row, i) => {
    const pairs = row.match(/../g) ?? [];
    const text = pairs.map((pair) => String.fromCharCode(parseInt(pair, 16)).replace(/[^ -~]/, "·")).join("");
    return `${(i * 8).toString(16).padStart(4, "0")}  ${pairs.join(" ").padEnd(23)}  ${text}`;
  });
  return rows.join("\n");
}

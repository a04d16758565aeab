// The page's half of server/signin.go. The token stays in memory. What is stored and sent is a pass, which
// ends with the daemon's run, and so is worth nothing to whoever takes the port next.
import type { StatusResponse } from "./api.gen";

const passKey = "meshbench.pass";

export const pass = (): string => localStorage.getItem(passKey) ?? "";

/** Keeps the pass that the sign-in link brings, and takes it out of the address bar. */
export function takePass(): void {
  const brought = new URLSearchParams(location.hash.slice(1)).get("pass");
  if (brought) {
    localStorage.setItem(passKey, brought);
    history.replaceState(null, "", "/");
  }
}

let daemon: Pick<StatusResponse, "token" | "http"> | undefined;

/** Only the first status counts: a later one may be a stranger's. */
export function meet({ token, http }: StatusResponse): void {
  daemon ??= { token, http };
}

const hex = (bytes: Uint8Array) => [...bytes].map((b) => b.toString(16).padStart(2, "0")).join("");

async function sign(token: string, ...words: string[]): Promise<string> {
  const text = new TextEncoder();
  const key = await crypto.subtle.importKey("raw", text.encode(token), { name: "HMAC", hash: "SHA-256" }, false, [
    "sign",
  ]);
  return hex(new Uint8Array(await crypto.subtle.sign("HMAC", key, text.encode(words.join(" ")))));
}

/** Browsers offer HMAC only on localhost and over HTTPS. */
export const canRenew = (): boolean => !!daemon && isSecureContext;

/** Takes a new pass if what answers at the port proves to be the daemon, and says whether it did. Needs `canRenew`. */
export async function renewPass(): Promise<boolean> {
  const { token, http } = daemon!;
  const challenge = hex(crypto.getRandomValues(new Uint8Array(16)));
  const response = await fetch(`/proof?challenge=${challenge}`);
  if (!response.ok) throw new Error(response.statusText);
  const [run = "", proof] = (await response.text()).split(" ");
  if (proof !== (await sign(token, "proof", http, run, challenge))) return false;
  localStorage.setItem(passKey, await sign(token, "pass", http, run));
  return true;
}

// The API's JSON. A seed has more digits than a number holds, so here it is text.
import { InvalidError } from "./errors.js";

/** A seed to send. One past 2^53 must be text or a bigint. */
export type Seed = string | bigint | number;

/** A request: any field can be left out, at any depth. */
export type Params<T> = T extends (infer Item)[]
  ? readonly Params<Item>[]
  : T extends object
    ? { [K in keyof T]?: Params<T[K]> | Shorthand<K> }
    : T;

/** What a field takes besides its own type. */
type Shorthand<Field> = Field extends "seed" ? Seed : Field extends "channels" ? readonly string[] : never;

export function parse<T>(text: string): T {
  return JSON.parse(text.replace(/(?<!\\)"seed":\s*(\d+)/g, '"seed":"$1"'));
}

export function stringify(value: unknown): string {
  return JSON.stringify(value, plain);
}

/** Refuses the numbers that JSON would change without a word. */
function plain(field: string, value: unknown): unknown {
  if (typeof value === "bigint") return String(value);
  if (typeof value !== "number") return value;
  if (!Number.isFinite(value)) throw new InvalidError(`${field} is ${value}; give a finite number`);
  if (field === "seed" && value > Number.MAX_SAFE_INTEGER) {
    throw new InvalidError(`the seed ${value} may have lost digits as a number; give it as text or as a bigint`);
  }
  return value;
}

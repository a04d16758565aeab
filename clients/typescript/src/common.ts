// What the package exports both in Node and in a browser.
export type * as api from "./api.gen.js";
export { Client, type Transport } from "./client.js";
export * from "./errors.js";
export type { Params, Seed } from "./json.js";
export { MeshNode } from "./nodes.js";
export { acked, Address, arrived, attached, marker, Mesh, seconds } from "./values.js";
export type { Assertion, Definition, Duration, Fixture } from "./values.js";
export type { SessionOptions } from "./workbench.js";

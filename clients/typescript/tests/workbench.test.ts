import { once } from "node:events";
import { createConnection } from "node:net";
import { join } from "node:path";
import { acked, arrived, attached, fixtures, marker, Mesh, seconds, Workbench } from "../src/index.js";
import { CheckError, InconclusiveError, InvalidError, NotFoundError, TimedOutError } from "../src/index.js";
import { expect, test as base } from "../src/vitest.js";
import { folderWith } from "./helpers.js";

const test = base.extend({ meshOptions: { fixture: "pair" } });

test("a served node answers an app, and keeps its address", async ({ mesh }) => {
  const alice = mesh.node("Alice");
  const address = await alice.serve();
  const app = createConnection(address.port, address.host);
  app.write(Buffer.from("3c02001603", "hex"));
  expect(String((await once(app, "data"))[0])[0]).toBe(">");
  await mesh.check(attached("Alice"));
  app.destroy();
  await alice.drop();
  expect((await mesh.call("bench.serve", { node: "Alice" })).addr).toBe(address.addr);
});

test("a message meets one wait only", async ({ mesh }) => {
  const [alice, bob] = [mesh.node("Alice"), mesh.node("Bob")];
  const first = await alice.send("Pong!", { to: "Bob" });
  expect((await bob.waitFor("Pong!")).id).toBe(first);
  await expect(bob.waitFor("Pong!")).rejects.toThrow(/met an earlier wait/);
  const second = await alice.send("Pong!", { to: "Bob" });
  await mesh.advance("20s");
  expect((await bob.messages("Pong!")).map((message) => message.id)).toEqual([first, second]);
  expect((await bob.waitFor("Pong!")).id).toBe(second);
});

test("a check that tested nothing is inconclusive, unless another failed", async ({ mesh }) => {
  const quiet = { duty_below: { percent: 1 } };
  await expect(mesh.check(quiet)).rejects.toBeInstanceOf(InconclusiveError);
  const failure = await mesh.check(quiet, arrived("hello")).catch((error) => error);
  expect(failure.constructor).toBe(CheckError);
});

test("a function is awaited, and nothing but true meets a wait", async ({ mesh }) => {
  const hasMail = async () => (await mesh.node("Bob").messages()).length > 0;
  await expect(mesh.runUntil(hasMail, 1)).rejects.toBeInstanceOf(TimedOutError);
  expect(await mesh.now()).toBeCloseTo(1);
  for (const wrong of [() => [], undefined, {}, hasMail()]) {
    await expect(mesh.runUntil(wrong as never)).rejects.toBeInstanceOf(InvalidError);
  }
  await expect(mesh.node("Bob").waitFor(undefined as never)).rejects.toBeInstanceOf(InvalidError);
  await expect(mesh.node("Alice").send("private", "Bob" as never)).rejects.toBeInstanceOf(InvalidError);
  await mesh.node("Alice").send("hello");
  await mesh.runUntil(hasMail);
});

test("errors come by code, from calls and from streams", async ({ mesh }) => {
  await expect(mesh.node("Alicia").state()).rejects.toMatchObject({ name: "NotFoundError", code: "not_found" });
  // @ts-expect-error a misspelt field
  await expect(mesh.call("bench.serve", { nod: "Alice" })).rejects.toThrow(/did you mean "node"/);
  // @ts-expect-error a misspelt method
  await expect(mesh.call("bench.serv")).rejects.toBeInstanceOf(NotFoundError);
  // @ts-expect-error a field of another kind of fault
  await expect(mesh.fault("reboot", { delay: "1s" })).rejects.toBeInstanceOf(InvalidError);
  await expect(mesh.records({ session: "none" }).next()).rejects.toBeInstanceOf(NotFoundError);
  await expect(mesh.node("Bob").move(NaN, 0)).rejects.toThrow("lat is NaN");
});

test("records stream as they happen, until the caller stops", async ({ mesh }) => {
  const text = `${marker()} é山 "seed":1`;
  const sent = mesh.node("Alice").send(text, { to: "Bob" });
  const arrival = sent.then(() => mesh.runUntil(acked(text)));
  for await (const record of mesh.records()) {
    if (record.packet?.text === text) break;
  }
  await arrival;
  const stop = new AbortController();
  const waiting = mesh.records({ contains: "never said" }, stop.signal).next();
  stop.abort(new Error("enough"));
  await expect(waiting).rejects.toThrow("enough");
});

test("a mesh that is built in code can be changed and broken", async ({ meshDaemon: daemon }) => {
  const fixture = new Mesh().companion("A", { channels: ["#a"] }).repeater("R").companion("B").chain("A", "R", "B");
  const mesh = await Workbench.headless({ daemon, fixture, speed: 0 });
  expect(await mesh.node("R").console.ask("get name")).toContain("R");
  const added = await mesh.addNode("C", { links: { R: 5 } });
  await added.power("off");
  expect((await added.state()).powered).toBe(false);
  await added.remove();
  expect((await mesh.nodes()).map((node) => node.name)).toEqual(["A", "R", "B"]);
  await mesh.node("A").serve();
  const id = await mesh.fault("latency", { node: "A", delay: "250ms" });
  expect((await mesh.call("bench.faults")).faults).toMatchObject([{ id, kind: "latency", delay: "250ms" }]);
  await mesh.lift(id);
  expect((await mesh.call("bench.faults")).faults).toEqual([]);
  await mesh.close();
  await expect(mesh.describe()).rejects.toBeInstanceOf(NotFoundError);
});

test("a seed keeps all 64 bits, on every way in and out", async ({ meshDaemon: daemon }) => {
  const seed = "18446744073709551557";
  const file = join(folderWith({ "m.yaml": `seed: ${seed}\nnodes: [{name: A, role: companion}]` }), "m.yaml");
  const generated = await fixtures.generate("line", { nodes: 3, seed, daemon });
  const ways = [{ fixture: "pair", seed }, { fixture: "pair", seed: BigInt(seed) }, { fixture: file }];
  for (const options of [...ways, { fixture: generated }]) {
    const mesh = await Workbench.headless({ daemon, ...options });
    expect((await mesh.describe()).seed).toBe(seed);
    await mesh.close();
  }
  await expect(Workbench.headless({ daemon, seed: Number(seed) })).rejects.toThrow(/lost digits/);
});

test("the daemon reads, checks and imports fixtures", async ({ meshDaemon: daemon }) => {
  const folder = folderWith({
    "wrong.yaml": "nodes:\n  - {name: A, role: compnion}\n",
    "nodes.csv": "name,lat,lon\nHill,56.1,-3\nNowhere,,\n",
  });
  const wrong = join(folder, "wrong.yaml");
  await expect(Workbench.headless({ daemon, fixture: wrong })).rejects.toThrow(/wrong.yaml:2/);
  await expect(fixtures.read("missing.yaml", { daemon })).rejects.toThrow(/missing.yaml cannot be read/);
  await expect(Workbench.headless({ daemon, fixtur: "pair" } as never)).rejects.toThrow(/did you mean "fixture"/);
  expect((await fixtures.check(wrong, { daemon })).mistakes).toMatchObject([{ line: 2 }]);
  const imported = await fixtures.importNodes([join(folder, "nodes.csv")]);
  expect(imported).toMatchObject({ left_out: 1, fixture: { nodes: [{ name: "Hill" }] } });
});

test("durations are read as the daemon writes them", () => {
  expect(["0s", "250ms", "1h30m", "-5m", "500us", "2d"].map(seconds)).toEqual([0, 0.25, 5400, -300, 0.0005, 172800]);
  for (const wrong of ["", "90", "5 minutes", "s"]) expect(() => seconds(wrong)).toThrow(InvalidError);
});

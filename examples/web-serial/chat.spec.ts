import { expect, marker, test } from "meshbench-client/playwright";

// Ten times as fast as real time, so that no test waits for the air.
test.use({ meshOptions: { fixture: "pair", speed: 10 } });

test.beforeEach(async ({ page, radio }) => {
  await page.goto("/");
  await page.getByRole("button", { name: "Connect" }).click();
  await expect(page.getByRole("status")).toHaveText(`Connected to ${radio.name}`);
});

test("shows a message from the mesh", async ({ page, mesh }) => {
  const text = marker();
  await mesh.node("Bob").send(text);
  await expect(page.getByRole("log")).toHaveText(`Bob: ${text}`);
});

test("sends a message over the air", async ({ page, mesh }) => {
  const text = marker();
  await page.getByLabel("Message").fill(text);
  await page.getByRole("button", { name: "Send" }).click();
  expect(await mesh.node("Bob").waitFor(text, "30s")).toMatchObject({ from: "Alice" });
});

test("notices that the cable is pulled", async ({ page, mesh }) => {
  await mesh.fault("unplug");
  await expect(page.getByRole("status")).toHaveText("Not connected");
});

import { defineConfig } from "@playwright/test";

export default defineConfig({
  // The server takes a free port. Playwright makes what the pattern captures a variable, and takes that as baseURL.
  webServer: { command: "node serve.js", wait: { stdout: /(?<playwright_test_base_url>http:\S+)/ } },
  // CHROMIUM names a browser of your own, in place of the one from `playwright install chromium`.
  use: { launchOptions: { executablePath: process.env.CHROMIUM } },
  timeout: 120_000,
  expect: { timeout: 30_000 },
});

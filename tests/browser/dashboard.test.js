// The dashboard in headless Chromium.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { chromium } from "playwright-core";
import { Fleet } from "./fleet.js";

const PAGES = ["/", "/sessions", "/tasks", "/gates", "/supply", "/arms"];
const ARMS = '[arms."claude-code:opus"]\n[arms."codex:gpt-5.5"]';

const browser = await chromium.launch({ executablePath: process.env.CHROMIUM, args: ["--disable-quic"] });
after(() => browser.close());

/** A page on the overview, with the list of all that went wrong in it. */
async function open(t, fleet, options) {
  const context = await browser.newContext({ baseURL: fleet.url, ...options });
  t.after(() => context.close());
  context.setDefaultTimeout(60_000);
  const [page, faults] = [await context.newPage(), []];
  page.on("console", (message) => faults.push(message.text()));
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("dialog", (dialog) => faults.push("a dialog opened") && dialog.dismiss());
  page.on("request", (request) => request.url().startsWith(fleet.url) || faults.push(request.url()));
  await page.goto("/");
  return [page, faults];
}

test("a claim appears and goes without a reload, and half-typed text stays", async (t) => {
  const fleet = await Fleet.start(t);
  const [page, faults] = await open(t, fleet);
  await page.getByRole("textbox").fill("task:ha");
  await page.evaluate(() => (window.neverReloaded = true));

  const { session } = fleet.cli("claim", "github:owner/repo#12");
  const row = page.locator("#running").getByText("github:owner/repo#12");
  await row.waitFor();
  fleet.cli("release", session);
  await row.waitFor({ state: "detached" });

  assert.equal(await page.evaluate(() => window.neverReloaded), true);
  assert.equal(await page.getByRole("textbox").inputValue(), "task:ha");
  assert.deepEqual(faults, []);
});

test("markup in a title or a key stays text, live and on every page", async (t) => {
  const markup = `</title></svg><img class=planted src=x onerror=alert(1)><script class=planted>alert(2)</script>"'`;
  const tasks = { open: ["state: todo", markup], shut: [`state: waiting\nwaiting_for: |\n  ${markup}`, markup] };
  const fleet = await Fleet.start(t, { tasks });
  const [page, faults] = await open(t, fleet);
  fleet.cli("select");
  fleet.cli("claim", `key:${markup}`);
  await page.locator("#running").getByText(markup, { exact: true }).waitFor();
  await page.locator("#running").getByText(`key:${markup}`).waitFor();
  assert.equal(await page.locator(".planted").count(), 0);

  for (const path of [...PAGES, "/why?subject=open", "/why?subject=shut"]) {
    await page.goto(path);
    assert.equal(await page.locator(".planted").count(), 0, path);
  }
  assert.equal(await page.title(), "task:shut · fleetcoord");
  assert.equal(await page.locator("h1").textContent(), markup);
  assert.deepEqual(faults, []);
});

test("a running session leads to its explanation, and so does the search box", async (t) => {
  const fleet = await Fleet.start(t, { tasks: { "fix-ci": ["state: todo", "Fix CI"] }, config: ARMS });
  const { name } = fleet.cli("select", "--agent", "bob");
  const [page, faults] = await open(t, fleet);
  await page.locator("#running").getByRole("link", { name }).click();
  await page.getByText(fleet.cli("why", name).summary).waitFor();
  await page.getByRole("textbox").fill("fix-ci");
  await page.keyboard.press("Enter");
  await page.getByText(fleet.cli("why", "fix-ci").summary).waitFor();
  assert.deepEqual(faults, []);
});

for (const size of [0, 10_000]) {
  test(`with ${size} tasks every page fits a phone and a desk, light and dark, with no errors`, async (t) => {
    const task = (n) => [n % 4 ? `state: todo\ncategory: kind${n % 15}` : "state: waiting", "long".repeat(60)];
    const tasks = Object.fromEntries(Array.from({ length: size }, (_, n) => [`task-${n}`, task(n)]));
    const fleet = await Fleet.start(t, { tasks, config: size ? ARMS : "" });
    for (let n = 0; n < size / 500; n++) {
      const { session } = fleet.cli("select");
      if (n % 2) fleet.cli("report", session, "--outcome", "productive", "--reward", "0.6");
    }
    const backgrounds = new Set();
    for (const [colorScheme, width] of [["light", 360], ["dark", 1400]]) {
      const [page, faults] = await open(t, fleet, { colorScheme, viewport: { width, height: 800 } });
      for (const path of PAGES) {
        await page.goto(path);
        assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), width, path);
        assert.ok((await page.locator("main *").count()) < 5000, path);
      }
      backgrounds.add(await page.evaluate(() => getComputedStyle(document.body).backgroundColor));
      assert.deepEqual(faults, []);
      await page.close();
    }
    assert.equal(backgrounds.size, 2);
  });
}

test("a lost server is shown, and the page comes back with it", async (t) => {
  const fleet = await Fleet.start(t);
  const [page] = await open(t, fleet);
  await fleet.stop();
  await page.getByRole("status").getByText("No connection since").waitFor();
  await fleet.serve();
  fleet.cli("claim", "after:restart");
  await page.getByText("after:restart").waitFor();
  assert.equal(await page.getByRole("status").textContent(), "Live");
});

test("a browser that gave the token as its password stays live", async (t) => {
  const token = "0123456789abcdef0123456789abcdef";
  const fleet = await Fleet.start(t, { token });
  const [page, faults] = await open(t, fleet, { httpCredentials: { username: "me", password: token } });
  fleet.cli("claim", "behind:token");
  await page.getByText("behind:token").waitFor();
  assert.deepEqual(faults, []);
});

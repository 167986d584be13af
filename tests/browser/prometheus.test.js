// `/metrics` and the example rules, as promtool sees them.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { Fleet } from "./fleet.js";

const examples = new URL("../../examples/prometheus/", import.meta.url);

function promtool(words, input) {
  const run = spawnSync(process.env.PROMTOOL, words, { cwd: examples, input, encoding: "utf8" });
  assert.equal(run.status, 0, run.error ?? run.stdout + run.stderr);
}

test("the example configuration is valid, and its rules fire when they should", () => {
  promtool(["check", "config", "prometheus.yml"]);
  promtool(["test", "rules", "alerts.test.yml"]);
});

test("a scrape passes promtool, and has every series that the rules read", async (t) => {
  const fleet = await Fleet.start(t, { config: '[arms."a:b"]\n[health]\nwindow = 2' });
  for (const reward of ["0.1", "0.2"]) {
    fleet.cli("report", fleet.cli("select").session, "--outcome", "productive", "--reward", reward);
  }
  const scrape = await (await fetch(`${fleet.url}/metrics`)).text();
  promtool(["check", "metrics"], scrape);
  for (const name of readFileSync(new URL("alerts.yml", examples), "utf8").match(/fleetcoord_\w+/g)) {
    assert.match(scrape, new RegExp(`^${name}[ {]`, "m"));
  }
});

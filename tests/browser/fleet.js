// A real server with a dashboard, in a temporary workspace. `.ci/browser` sets FLEETCOORD.

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

export class Fleet {
  /** `tasks` maps each id to its front matter and title. The test's end removes everything. */
  static async start(test, { tasks = {}, config = "", token } = {}) {
    const fleet = new Fleet();
    const directory = (fleet.directory = mkdtempSync(join(tmpdir(), "fleet")));
    test.after(() => fleet.stop().then(() => rmSync(directory, { recursive: true })));
    mkdirSync(join(directory, "tasks"));
    for (const [id, [fields, title]] of Object.entries(tasks)) {
      writeFileSync(join(directory, "tasks", `${id}.md`), `---\n${fields}\n---\n# ${title}\n`);
    }
    writeFileSync(join(directory, "fleet.toml"), `tasks = "tasks"\n${config}`);
    if (token) writeFileSync(join(directory, "token"), token);
    fleet.flags = token ? ["--web-token-file", "token"] : [];
    await fleet.serve();
    return fleet;
  }

  get options() {
    return { cwd: this.directory, env: { FLEETCOORD_HOME: join(this.directory, "home") } };
  }

  /** Starts the server, on the port that it had before if it had one. */
  serve() {
    const flags = ["--web", this.url ? new URL(this.url).host : "127.0.0.1:0", ...this.flags];
    this.server = spawn(process.env.FLEETCOORD, ["serve", ...flags], this.options);
    this.exited = once(this.server, "exit");
    return new Promise((resolve, reject) => {
      let log = "";
      this.exited.then(() => reject(new Error(`the server exited: ${log}`)));
      this.server.stderr.on("data", (text) => {
        log += text;
        this.url = log.match(/the dashboard is at (\S+)\/\n/)?.[1] ?? this.url;
        if (log.includes("serving")) resolve();
      });
    });
  }

  async stop() {
    this.server.kill();
    await this.exited;
  }

  cli(...words) {
    return JSON.parse(execFileSync(process.env.FLEETCOORD, ["--json", ...words], this.options));
  }
}

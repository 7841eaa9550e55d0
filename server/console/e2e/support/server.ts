import { execFile, execFileSync, spawn, type ChildProcess } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import type { PreviewServer } from "vite";

const binary = process.env.TARN_BINARY ?? join(import.meta.dirname, "../../../../target/debug/tarn");

/** A real server with a folder of its own, and the ways to put things into it. */
export class Tarn {
  readonly token = randomUUID();
  private readonly folder = mkdtempSync(join(tmpdir(), "tarn-console-"));
  /** A folder that the server may read. */
  readonly files = join(this.folder, "files");
  url = "";
  /** Where the browser finds the console: the server, or with TARN_CONSOLE_DIST a Vite that serves `dist`. */
  consoleUrl = "";
  private process?: ChildProcess;
  private vite?: PreviewServer;

  /** `demo` has sample catalogs and a flow, and `serve` starts empty. */
  static async start(command: "demo" | "serve", ...flags: string[]) {
    const tarn = new Tarn();
    try {
      await tarn.listen(command, flags);
      tarn.consoleUrl = process.env.TARN_CONSOLE_DIST ? await tarn.startVite() : tarn.url;
    } catch (error) {
      await tarn.stop();
      throw error;
    }
    return tarn;
  }

  private async listen(command: string, flags: string[]) {
    mkdirSync(this.files);
    const places = [
      "--listen",
      "127.0.0.1:0",
      "--data-dir",
      join(this.folder, "data"),
      "--allow-path",
      this.files,
    ];
    const token = flags.includes("--no-auth") ? {} : { TARN_ADMIN_TOKEN: this.token };
    const server = spawn(binary, [command, ...places, ...flags], {
      env: { ...process.env, TARN_URL: undefined, ...token },
    });
    this.process = server;
    let output = "";
    await new Promise<void>((resolve, reject) => {
      const read = (text: Buffer) => {
        output += text;
        if (output.includes(command === "demo" ? "Ctrl-C" : "listening on")) resolve();
      };
      server.stdout.on("data", read);
      server.stderr.on("data", read);
      server.on("error", reject);
      server.on("exit", () => reject(new Error(`${binary} stopped:\n${output}`)));
    });
    this.url = /http:\/\/127\.0\.0\.1:\d+/.exec(output)![0];
  }

  private async startVite() {
    const { preview } = await import("vite");
    const policy = (await fetch(this.url)).headers.get("content-security-policy")!;
    this.vite = await preview({
      root: join(import.meta.dirname, "../.."),
      logLevel: "error",
      preview: {
        port: 0,
        proxy: { "/tarn.v1.": this.url, "/sign-in": this.url },
        // Vite leaves the nonce's mark in the page, so that is the nonce.
        headers: { "content-security-policy": policy.replace(/nonce-[^']+/, "nonce-__CSP_NONCE__") },
      },
    });
    return new URL(this.vite.resolvedUrls!.local[0]).origin;
  }

  async stop() {
    await this.vite?.close();
    if (this.process?.pid && this.process.exitCode === null) {
      this.process.kill();
      await once(this.process, "exit");
    }
    rmSync(this.folder, { recursive: true, force: true });
  }

  /** A call of the JSON API, such as `api("TagService/ListTags", { parent })`. */
  async api(method: string, request: object = {}) {
    const response = await fetch(`${this.url}/tarn.v1.${method}`, {
      method: "POST",
      headers: { authorization: `Bearer ${this.token}` },
      body: JSON.stringify(request),
    });
    if (!response.ok) throw new Error(`${method}: ${await response.text()}`);
    return response.json();
  }

  /** Runs a client command in `files`, and gives its standard output. It throws unless the status is 0. */
  async cli(...words: string[]) {
    const env = { ...process.env, TARN_URL: this.url, TARN_TOKEN: this.token };
    return (await promisify(execFile)(binary, words, { env, cwd: this.files })).stdout;
  }

  /** Writes a file that the server may read, and gives its path. */
  file(name: string, content: string | Uint8Array) {
    const path = join(this.files, name);
    writeFileSync(path, content);
    return path;
  }

  /** Runs SQL in the database `NAME.db`, which is made if it is missing, and gives its path. */
  sqlite(name: string, sql: string) {
    const path = join(this.files, `${name}.db`);
    const script = "import sqlite3, sys; sqlite3.connect(sys.argv[1]).executescript(sys.stdin.read())";
    execFileSync("python3", ["-c", script, path], { input: `BEGIN; ${sql}; COMMIT;` });
    return path;
  }

  /** Runs SQL in a database, and indexes it as the catalog `name` with an ingestion of that name. */
  async ingest(name: string, sql: string) {
    const runs = [{ sqlite: { catalog: name, path: this.sqlite(name, sql) } }];
    return this.cli("ingest", "-c", this.file(`${name}.yaml`, JSON.stringify({ name, runs })));
  }
}

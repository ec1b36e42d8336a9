// The mirror's process: the Nexus stand-in on the sandbox's network, steered through a Unix socket.
import { readFileSync, rmSync } from "node:fs";
import { createServer, type IncomingMessage } from "node:http";
import { json } from "node:stream/consumers";
import type { Catalog } from "../stand-ins/nexus/catalog";
import { faultSchema } from "../stand-ins/nexus/faults";
import { type Nexus, startNexus } from "../stand-ins/nexus/server";
import { messageOf } from "../support/wait";
import { topology } from "../topology";
import { mirrorFiles } from "./files";

async function control(nexus: Nexus, request: IncomingMessage): Promise<unknown> {
  switch (request.url) {
    case "/faults":
      nexus.setFaults(faultSchema.array().parse(await json(request)));
      return {};
    case "/requests":
      return nexus.requests;
    case "/forget-requests":
      nexus.requests.length = 0;
      return {};
    case "/pid":
      return process.pid;
    default:
      throw new Error(`The mirror has no control ${String(request.url)}.`);
  }
}

async function main(): Promise<void> {
  const nexus = await startNexus({
    catalog: JSON.parse(readFileSync(mirrorFiles.catalog, "utf8")) as Catalog,
    certificate: readFileSync(mirrorFiles.certificate, "utf8"),
    key: readFileSync(mirrorFiles.key, "utf8"),
    address: topology.mirror.address,
    port: topology.mirror.port,
  });
  rmSync(mirrorFiles.control, { force: true });
  createServer((request, response) => {
    control(nexus, request).then(
      (answer) => response.end(JSON.stringify(answer)),
      (error: unknown) => response.writeHead(400).end(messageOf(error)),
    );
  }).listen(mirrorFiles.control);
}

void main();

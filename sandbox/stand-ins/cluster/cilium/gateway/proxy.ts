import * as http from "node:http";
import * as https from "node:https";
import { createSecureContext } from "node:tls";
import { logError } from "../../host/program";
import { BoundGateway, BoundListener } from "./attachment";
import { decide, listenerFor } from "./routing";

/** Local on every node, and the one endpoint of every Gateway's Service: a request is served where it arrives. */
export const PROXY_ADDRESS = "198.19.255.254";

/** A port of its own for each port of a Gateway's Service, below both the node ports and the ephemeral ones. */
export function proxyPort(nodePort: number): number {
  return nodePort - 10_000;
}

function serve(
  listeners: readonly BoundListener[],
  request: http.IncomingMessage,
  response: http.ServerResponse,
): void {
  const { method = "GET", url = "/", headers } = request;
  const host = (headers.host ?? "").replace(/:\d+$/, "").toLowerCase();
  const decision = URL.canParse(`http://${host}`) ? decide(listeners, { host, method, url, headers }) : { status: 400 };
  if ("status" in decision) {
    response.writeHead(decision.status, { server: "envoy", ...(decision.location && { location: decision.location }) });
    response.end();
    return;
  }
  const forwarded = { ...headers, "x-forwarded-proto": listeners[0]?.spec.protocol.toLowerCase() };
  const options = { ...decision.backend, method, path: url, headers: forwarded, agent: false, timeout: 15_000 };
  const upstream = http.request(options, (answer) => {
    response.writeHead(answer.statusCode ?? 502, answer.headers);
    answer.on("error", () => response.destroy()).pipe(response);
  });
  upstream.on("timeout", () => upstream.destroy());
  upstream.on("error", () => (response.headersSent ? response.destroy() : response.writeHead(503).end()));
  request.pipe(upstream);
}

/** One port of one Gateway. */
class Port {
  private listeners: readonly BoundListener[] = [];
  private readonly server: http.Server | https.Server;

  constructor(port: number, secure: boolean) {
    const handle: http.RequestListener = (request, response) => serve(this.listeners, request, response);
    const SNICallback: https.ServerOptions["SNICallback"] = (name, done) => {
      const certificate = listenerFor(this.listeners, name)?.certificate;
      if (certificate) done(null, createSecureContext(certificate));
      else done(new Error(`no listener for ${name}`));
    };
    this.server = secure ? https.createServer({ SNICallback }, handle) : http.createServer(handle);
    this.server.on("error", logError).listen(port, PROXY_ADDRESS);
  }

  update(listeners: readonly BoundListener[]): void {
    this.listeners = listeners;
    if (!(this.server instanceof https.Server)) return;
    try {
      this.server.setSecureContext(listenerFor(listeners, "")?.certificate ?? {});
    } catch (error) {
      logError(error);
    }
  }

  close(): void {
    this.server.close();
    this.server.closeAllConnections();
  }
}

/** Stands in for Envoy. */
export class Proxy {
  private readonly ports = new Map<string, Port>();

  update(gateways: readonly BoundGateway[]): void {
    const wanted = gateways.flatMap(({ service, listeners: all }) =>
      (service?.spec.ports ?? []).flatMap(({ port, nodePort }) => {
        const listeners = all.filter(({ spec, problem }) => spec.port === port && !problem);
        const protocol = listeners[0]?.spec.protocol;
        return nodePort && protocol ? [{ key: `${protocol} ${nodePort}`, nodePort, protocol, listeners }] : [];
      }),
    );
    for (const [key, port] of this.ports) {
      if (wanted.some((one) => one.key === key)) continue;
      port.close();
      this.ports.delete(key);
    }
    for (const { key, nodePort, protocol, listeners } of wanted) {
      const port = this.ports.get(key) ?? new Port(proxyPort(nodePort), protocol === "HTTPS");
      this.ports.set(key, port);
      port.update(listeners);
    }
  }
}

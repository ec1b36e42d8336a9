import * as http from "node:http";
import * as net from "node:net";
import { TLSSocket, createSecureContext } from "node:tls";
import { logError } from "../../host/program";
import { BoundGateway, BoundListener } from "./attachment";
import { peekRecord, serverName } from "./client-hello";
import { decide, listenerFor } from "./routing";

/** Local on every node, and the one endpoint of every Gateway's Service: a request is served where it arrives. */
export const PROXY_ADDRESS = "198.19.255.254";

const IDLE_MS = 15_000;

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
  const options = { ...decision.backend, method, path: url, headers: forwarded, agent: false, timeout: IDLE_MS };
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
  listeners: readonly BoundListener[] = [];
  private readonly requests = http.createServer((request, response) => serve(this.listeners, request, response));
  private readonly server: net.Server;

  constructor(port: number, secure: boolean) {
    this.server = net.createServer((socket) => {
      if (!secure) return void this.requests.emit("connection", socket);
      socket.on("error", () => socket.destroy()).setTimeout(IDLE_MS, () => socket.destroy());
      this.terminateTls(socket).catch(() => socket.destroy());
    });
    this.server.on("error", logError).listen(port, PROXY_ADDRESS);
  }

  close(): void {
    this.listeners = [];
    this.server.close();
  }

  /** Not through SNICallback: that keeps offering the default certificate where the two keys differ in type. */
  private async terminateTls(socket: net.Socket): Promise<void> {
    const name = serverName(await peekRecord(socket));
    const certificate = listenerFor(this.listeners, name)?.certificate;
    if (!certificate) throw new Error(`no listener for "${name}"`);
    socket.setTimeout(0);
    const secureContext = createSecureContext(certificate);
    this.requests.emit("connection", new TLSSocket(socket, { isServer: true, secureContext }));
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
      port.listeners = listeners;
    }
  }
}

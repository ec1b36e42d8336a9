import * as http from "node:http";
import * as net from "node:net";
import { TLSSocket, createSecureContext } from "node:tls";
import { logError, run } from "../../host/program";
import { peekRecord, serverName } from "./client-hello";
import { Chain, Frontend } from "./envoy-config";
import { bestFor, decide } from "./routing";

/** Local on every node: a request is served where it arrives. */
export const PROXY_ADDRESS = "198.19.255.254";

/** Below both the node ports and the ephemeral ones. */
const FIRST_PORT = 20_000;
const IDLE_MS = 15_000;

function serve(frontend: Frontend, chain: Chain, request: http.IncomingMessage, response: http.ServerResponse): void {
  const { method = "GET", url = "/" } = request;
  const headers = { ...request.headers, "x-forwarded-proto": chain.secure ? "https" : "http" };
  const host = (headers.host ?? "").replace(/:\d+$/, "").toLowerCase();
  const asked = { host, url, headers: { ...headers, ":method": method, ":authority": headers.host } };
  const decision = URL.canParse(`http://${host}`) ? decide(chain.virtualHosts, asked) : { status: 400 };
  const backend = "cluster" in decision ? frontend.backend(decision.cluster) : undefined;
  if (!backend) {
    const { status = 503, location } = "status" in decision ? decision : {};
    response.writeHead(status, { server: "envoy", ...(location && { location }) }).end();
    return;
  }
  const upstream = http.request(
    { ...backend, method, path: url, headers, agent: false, timeout: IDLE_MS },
    (answer) => {
      response.writeHead(answer.statusCode ?? 502, answer.headers);
      answer.on("error", () => response.destroy()).pipe(response);
    },
  );
  upstream.on("timeout", () => upstream.destroy());
  upstream.on("error", () => (response.headersSent ? response.destroy() : response.writeHead(503).end()));
  request.pipe(upstream);
}

/** Not through SNICallback: that keeps offering the default certificate where the two keys differ in type. */
async function accept(frontend: Frontend | undefined, socket: net.Socket): Promise<void> {
  socket.on("error", () => socket.destroy()).setTimeout(IDLE_MS, () => socket.destroy());
  const hello = await peekRecord(socket);
  const chains = frontend?.chains.filter(({ secure }) => secure === (hello !== undefined)) ?? [];
  const chain = bestFor(hello ? serverName(hello) : "", chains, ({ serverNames }) => serverNames);
  if (!frontend || !chain || (chain.secure && !chain.certificate)) throw new Error("no filter chain matches");
  socket.setTimeout(0);
  const secureContext = chain.certificate && createSecureContext(chain.certificate);
  http
    .createServer((request, response) => serve(frontend, chain, request, response))
    .emit("connection", secureContext ? new TLSSocket(socket, { isServer: true, secureContext }) : socket.resume());
}

/** Takes the Gateways' packets before kube-proxy does, as Cilium's eBPF does. */
function redirection(frontends: readonly Frontend[]): string {
  const rules = frontends.map(
    ({ addresses, ports }, index) =>
      `ip daddr { ${addresses.join()} } tcp dport { ${ports.join()} } dnat to ${PROXY_ADDRESS}:${FIRST_PORT + index}`,
  );
  const chains = ["prerouting", "output"].flatMap((hook) => [
    `add chain ip cilium ${hook} { type nat hook ${hook} priority -120; }`,
    `flush chain ip cilium ${hook}`,
    ...rules.map((rule) => `add rule ip cilium ${hook} ${rule}`),
  ]);
  return ["add table ip cilium", ...chains].join("; ");
}

/** Stands in for Envoy. */
export class Proxy {
  private frontends: readonly Frontend[] = [];
  private listening = 0;
  private rules = "";

  async update(frontends: readonly Frontend[]): Promise<void> {
    this.frontends = frontends;
    while (this.listening < frontends.length) {
      const index = this.listening++;
      net
        .createServer((socket) => void accept(this.frontends[index], socket).catch(() => socket.destroy()))
        .on("error", logError)
        .listen(FIRST_PORT + index, PROXY_ADDRESS);
    }
    const rules = redirection(frontends);
    if (rules !== this.rules) await run("nft", rules);
    this.rules = rules;
  }
}

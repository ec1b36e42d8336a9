import { mirrorCertificates } from "../../../sandbox/stand-ins/nexus/certificates";
import { digestOf, type Handler, serve } from "./support";

export const ACCOUNT = { GPUPLANE_PUSH_USERNAME: "deployer", GPUPLANE_PUSH_PASSWORD: "p@ss:w0rd" };
export const BASIC = `Basic ${Buffer.from("deployer:p@ss:w0rd").toString("base64")}`;

const certificates = mirrorCertificates(["mirror.test"]);

/** An empty mirror at mirror.test, which no DNS resolves, with one raw repository and one registry at `root`. */
export async function startHosted(root = "/repository/images/v2") {
  const { caCertificate, certificate: cert, key } = await certificates;
  const stored = new Map<string, Buffer>();
  const state = { realm: undefined, fault: undefined as ((...args: Parameters<Handler>) => unknown) | undefined };

  const registry: Handler = ({ method, url = "", headers }, response, body) => {
    if (headers.authorization !== "Bearer granted") {
      return response
        .writeHead(401, {
          "www-authenticate": `Bearer realm="${state.realm ?? `https://${headers.host}/token`}",service="s"`,
        })
        .end();
    }
    const { pathname, searchParams } = new URL(url, "https://mirror.test");
    const [, image, kind, reference = ""] = /^(.*)\/(manifests|blobs)\/(.*)$/.exec(pathname) ?? [];
    // As a server behind a prefix does, it leaves the prefix out.
    const location = `/v2/elsewhere/blobs/uploads/${reference.slice("uploads/".length) || Math.random()}?state=1`;
    if (method === "PATCH") stored.set(pathname, body);
    if (method === "POST" || method === "PATCH") return response.writeHead(202, { location }).end();
    if (method !== "PUT") return response.writeHead(stored.has(pathname) ? 200 : 404).end(stored.get(pathname));
    if (kind === "blobs") {
      const blob = stored.get(pathname) ?? Buffer.alloc(0);
      stored.delete(pathname);
      if (searchParams.get("digest") !== digestOf(blob) || !searchParams.has("state"))
        return response.writeHead(400).end();
      stored.set(`${image}/blobs/${digestOf(blob)}`, blob);
    } else {
      const { mediaType, manifests = [], layers = [] } = JSON.parse(body.toString());
      const has = (where: string) => (part: { digest: string }) => stored.has(`${image}/${where}/${part.digest}`);
      const isWhole = manifests.every(has("manifests")) && layers.every(has("blobs"));
      if (!isWhole || headers["content-type"] !== mediaType) return response.writeHead(400).end();
      stored.set(pathname, body);
    }
    response.writeHead(201).end();
  };

  const { port, requests } = await serve(
    (request, response, body) => {
      const { method, url = "", headers } = request;
      if (state.fault?.(request, response, body)) return;
      if (url.startsWith(root)) return registry(request, response, body);
      if (!/^\/(token|repository\/content\/)/.test(url)) return response.writeHead(404).end();
      if (headers.authorization !== BASIC) return response.writeHead(401).end();
      if (url.startsWith("/token")) return response.end('{"token":"granted"}');
      if (method === "PUT") stored.set(url, body);
      response
        .writeHead(method === "PUT" ? 201 : stored.has(url) ? 200 : 404)
        .end(method === "GET" ? stored.get(url) : "");
    },
    { cert, key },
  );
  const writes = () => requests.filter(({ method }) => method !== "GET" && method !== "HEAD").map(({ url }) => url);
  return { url: `https://mirror.test:${port}`, caCertificate, stored, state, requests, writes };
}

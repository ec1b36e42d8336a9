import { type Catalog, type Content, digestOf, type ImageRepository, REGISTRIES } from "./catalog";
import type { TakeFault } from "./faults";

export interface Request {
  readonly method: string;
  readonly path: string;
  /** Such as `https://mirror.test`. */
  readonly origin: string;
  readonly authorization: string | undefined;
  readonly accept: string | undefined;
}

export interface Reply {
  readonly status: number;
  readonly headers: Readonly<Record<string, string>>;
  readonly body: Content;
}

const ANONYMOUS_TOKEN = "DockerToken.anonymous";
const REGISTRY_HEADERS = { "docker-distribution-api-version": "registry/2.0" };

export function reply(status: number, type: string, body: Content, headers: Record<string, string> = {}): Reply {
  return { status, headers: { "content-type": type, ...headers }, body };
}

export function webPage(status: number, title: string): Reply {
  const text = `<!DOCTYPE html>\n<html><head><title>${title}</title></head><body><h1>${title}</h1></body></html>\n`;
  return reply(status, "text/html", { text });
}

function registryError(status: number, code: string, message: string, headers: Record<string, string> = {}): Reply {
  const text = JSON.stringify({ errors: [{ code, message }] });
  return reply(status, "application/json", { text }, { ...REGISTRY_HEADERS, ...headers });
}

interface RegistryPath {
  readonly style: "repository" | "path-routing";
  /** The path up to and including `/v2`. */
  readonly root: string;
  /** What follows the root. */
  readonly rest: string;
  /** Put before `rest`, it gives the catalog's key. */
  readonly prefix: string;
}

function registryPath(path: string): RegistryPath | undefined {
  const [, repository, rest = ""] = /^(?:\/repository\/([^/]+))?\/v2(?:\/(.*))?$/.exec(path) ?? [];
  if (repository !== undefined && Object.values(REGISTRIES).includes(repository)) {
    return { style: "repository", root: `/repository/${repository}/v2`, rest, prefix: `${repository}/` };
  }
  return /^\/v2(\/|$)/.test(path) ? { style: "path-routing", root: "/v2", rest, prefix: "" } : undefined;
}

function challenge({ origin }: Request, { root }: RegistryPath, take: TakeFault): Reply {
  // Behind a proxy, Nexus has been seen to append the port twice.
  const { hostname, port, protocol } = new URL(origin);
  const base = take("malformed-token-url") ? `${protocol}//${hostname}${`:${port || "443"}`.repeat(2)}` : origin;
  const realm = `${base}${root}/token`;
  return registryError(401, "UNAUTHORIZED", "access to the requested resource is not authorized", {
    "www-authenticate": `Bearer realm="${realm}",service="${realm}"`,
  });
}

function lookUp<T>(table: Readonly<Record<string, T>> | undefined, key: string): T | undefined {
  return table && Object.hasOwn(table, key) ? table[key] : undefined;
}

function manifestReply(image: ImageRepository | undefined, reference: string, accept: string | undefined): Reply {
  const manifest = lookUp(image?.manifests, reference);
  // As with real registries, a client that does not ask for the OCI types does not get them.
  if (!manifest || !accept?.includes(manifest.mediaType)) {
    return registryError(404, "MANIFEST_UNKNOWN", "manifest unknown");
  }
  const headers = { ...REGISTRY_HEADERS, "docker-content-digest": digestOf(manifest.text) };
  return reply(200, manifest.mediaType, { text: manifest.text }, headers);
}

function registry(catalog: Catalog, request: Request, location: RegistryPath, take: TakeFault): Reply {
  if (take("only-style", ({ style }) => style !== location.style)) return webPage(404, "Not Found");
  if (location.rest === "token") {
    if (take("token-refused")) return registryError(401, "UNAUTHORIZED", "anonymous access is not allowed");
    return reply(200, "application/json", { text: JSON.stringify({ token: ANONYMOUS_TOKEN }) });
  }
  if (request.authorization !== `Bearer ${ANONYMOUS_TOKEN}`) return challenge(request, location, take);
  if (location.rest === "") return reply(200, "application/json", { text: "{}" }, REGISTRY_HEADERS);

  const [, name = "", kind, reference = ""] = /^(.+)\/(manifests|blobs)\/([^/]+)$/.exec(location.rest) ?? [];
  const image = lookUp(catalog.images, location.prefix + name);
  if (kind !== "blobs") return manifestReply(image, reference, request.accept);
  const blob = lookUp(image?.blobs, reference);
  if (!blob) return registryError(404, "BLOB_UNKNOWN", "blob unknown to registry");
  return reply(200, "application/octet-stream", blob, { ...REGISTRY_HEADERS, "docker-content-digest": reference });
}

export function route(catalog: Catalog, request: Request, take: TakeFault): Reply {
  if (request.method !== "GET" && request.method !== "HEAD") return webPage(405, "Method Not Allowed");
  if (request.path === "/") return webPage(200, "Nexus Repository stand-in");

  const forced = take("status");
  if (forced) return reply(forced.status, "text/plain", { text: forced.body ?? "" });
  if (take("web-page")) return webPage(200, "Sign in");

  const location = registryPath(request.path);
  if (location) return registry(catalog, request, location, take);
  const file = lookUp(catalog.files, request.path.replace(/^\/repository\//, ""));
  if (!file) return webPage(404, "Not Found");
  return reply(200, "text" in file ? "text/plain" : "application/octet-stream", file);
}

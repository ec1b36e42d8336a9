import { Listener, Redirect, RouteMatch } from "../../kube/gateway-api";
import { BoundListener, covers } from "./attachment";

export interface Request {
  /** Without a port. */
  readonly host: string;
  readonly method: string;
  readonly url: string;
  readonly headers: Readonly<Record<string, unknown>>;
}

export type Decision =
  | { readonly status: number; readonly location?: string }
  | { readonly backend: { readonly host: string; readonly port: number } };

/** Higher for a more specific host pattern. */
function specificity(pattern: string | undefined): number {
  if (!pattern) return 0;
  return pattern.startsWith("*") ? pattern.length : 1000;
}

/** The most specific listener for a host or SNI name. A client that sends no name gets the one without a hostname. */
export function listenerFor(listeners: readonly BoundListener[], host: string): BoundListener | undefined {
  return listeners
    .filter(({ spec }) => covers(spec.hostname, host))
    .sort((a, b) => specificity(b.spec.hostname) - specificity(a.spec.hostname))[0];
}

/** Higher for a match that Gateway API ranks first; undefined if it does not match. */
function rank({ path, method, headers = [] }: RouteMatch, request: Request): number | undefined {
  const { type = "PathPrefix", value = "/" } = path ?? {};
  const [asked = ""] = request.url.split("?");
  const pathMatches =
    type === "PathPrefix" ? `${asked}/`.startsWith(value.replace(/\/?$/, "/")) : type === "Exact" && asked === value;
  const headersMatch = headers.every((header) => request.headers[header.name.toLowerCase()] === header.value);
  if (!pathMatches || !headersMatch || (method ?? request.method) !== request.method) return undefined;
  return (type === "Exact" ? 2000 : value.length) * 100 + (method ? 50 : 0) + headers.length;
}

function redirectTo(redirect: Redirect, listener: Listener, request: Request): Decision {
  const scheme = redirect.scheme ?? listener.protocol.toLowerCase();
  const origin = new URL(`${scheme}://${redirect.hostname ?? request.host}`);
  origin.port = String(redirect.port ?? (redirect.scheme ? "" : listener.port));
  return { status: redirect.statusCode ?? 302, location: origin.origin + request.url };
}

export function decide(listeners: readonly BoundListener[], request: Request): Decision {
  const listener = listenerFor(listeners, request.host);
  const candidates = (listener?.routes ?? []).flatMap(({ route: { spec }, backends }) => {
    const hosts = (spec.hostnames?.length ? spec.hostnames : [undefined]).filter((one) => covers(one, request.host));
    if (hosts.length === 0) return [];
    const hostRank = Math.max(...hosts.map(specificity));
    return (spec.rules ?? []).flatMap((rule, index) =>
      (rule.matches?.length ? rule.matches : [{}])
        .flatMap((match) => rank(match, request) ?? [])
        .map((matchRank) => ({ rule, backend: backends[index], hostRank, matchRank })),
    );
  });
  const [best] = candidates.sort((a, b) => b.hostRank - a.hostRank || b.matchRank - a.matchRank);
  if (!listener || !best) return { status: 404 };

  // Ignoring a filter would pass for having applied it.
  const { filters = [] } = best.rule;
  if (filters.some(({ requestRedirect }) => !requestRedirect || requestRedirect.path)) return { status: 501 };
  const redirect = filters[0]?.requestRedirect;
  if (redirect) return redirectTo(redirect, listener.spec, request);
  return best.backend ? { backend: best.backend } : { status: 500 };
}

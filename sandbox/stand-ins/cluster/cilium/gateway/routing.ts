interface HeaderMatch {
  readonly name: string;
  readonly invertMatch?: boolean;
  readonly stringMatch: { readonly exact?: string; readonly safeRegex?: { readonly regex: string } };
}

interface Route {
  readonly match: {
    readonly path?: string;
    readonly prefix?: string;
    readonly pathSeparatedPrefix?: string;
    readonly headers?: readonly HeaderMatch[];
  };
  readonly route?: {
    readonly cluster?: string;
    readonly weightedClusters?: { readonly clusters: readonly { readonly name: string }[] };
  };
  readonly redirect?: {
    readonly schemeRedirect?: string;
    readonly hostRedirect?: string;
    readonly portRedirect?: number;
    readonly responseCode?: string;
  };
  readonly directResponse?: { readonly status: number };
}

export interface VirtualHost {
  readonly domains: readonly string[];
  readonly routes?: readonly Route[];
}

export interface Request {
  /** Without a port. */
  readonly host: string;
  readonly url: string;
  /** In lower case, with `:method`, `:authority` and `x-forwarded-proto`. */
  readonly headers: Readonly<Record<string, unknown>>;
}

export type Decision = { readonly status: number; readonly location?: string } | { readonly cluster: string };

/** Ignoring a filter would pass for having applied it. */
const UNSUPPORTED = /"(\w+ToAdd|\w+ToRemove|\w+Rewrite\w*|pathRedirect|requestMirrorPolicies|queryParameters)":/;

/** Envoy's order: the exact name, then the longest wildcard. */
export function bestFor<T>(
  host: string,
  candidates: readonly T[],
  names: (candidate: T) => readonly string[],
): T | undefined {
  const rank = (name: string): number => {
    if (name === host) return Infinity;
    return name.startsWith("*") && host.endsWith(name.slice(1)) ? name.length : 0;
  };
  const best = Math.max(1, ...candidates.flatMap(names).map(rank));
  return candidates.find((candidate) => names(candidate).some((name) => rank(name) === best));
}

function matches({ path, prefix, pathSeparatedPrefix, headers = [] }: Route["match"], request: Request): boolean {
  const [asked = ""] = request.url.split("?");
  const holds = ({ name, invertMatch = false, stringMatch: { exact, safeRegex } }: HeaderMatch): boolean => {
    const value = String(request.headers[name.toLowerCase()]);
    return invertMatch !== (safeRegex ? new RegExp(`^(${safeRegex.regex})$`).test(value) : value === exact);
  };
  const start = pathSeparatedPrefix ? `${pathSeparatedPrefix}/` : prefix;
  return (start ? `${asked}/`.startsWith(start) : asked === path) && headers.every(holds);
}

export function decide(virtualHosts: readonly VirtualHost[], request: Request): Decision {
  const found = bestFor(request.host, virtualHosts, ({ domains }) => domains)?.routes?.find(({ match }) =>
    matches(match, request),
  );
  if (!found) return { status: 404 };
  if (UNSUPPORTED.test(JSON.stringify(found))) return { status: 501 };
  const { route, redirect, directResponse } = found;
  if (redirect) {
    const scheme = redirect.schemeRedirect ?? String(request.headers["x-forwarded-proto"]);
    const origin = new URL(`${scheme}://${redirect.hostRedirect ?? request.host}:${redirect.portRedirect ?? ""}`)
      .origin;
    return { status: redirect.responseCode === "FOUND" ? 302 : 301, location: origin + request.url };
  }
  const cluster = route?.cluster ?? route?.weightedClusters?.clusters[0]?.name;
  return cluster ? { cluster } : { status: directResponse?.status ?? 500 };
}

import { lookup } from "node:dns";
import type { LookupFunction } from "node:net";
import { createSecureContext, rootCertificates } from "node:tls";
import pLimit from "p-limit";
import type { Dispatcher } from "undici";
import { mirrorHost } from "../../config/mirror";
import type { Site } from "../../config/site";
import { memoized } from "../../lib/collections";
import { addressOf, mirrorAddress, takesPassword } from "../address";
import { MirrorError } from "../finding";
import type { Answer } from "./answers";
import { basicAuthorization, HttpClient, isCertificateFault, type Request, withAuthorization } from "./client";

/** A proxy repository says nothing until it has stored the whole of a file, and neither does a hosted one. */
const FIRST_BYTE_MS = 600_000;

/** As for curl and Go, an issuing CA needs no root. Kept, because parsing the public roots takes longer than the requests do. */
const trusting = memoized((ca: string) =>
  createSecureContext({ ca: [...rootCertificates, ca], allowPartialTrustChain: true }),
);

function adviceFor(site: Site, code: string): string {
  if (!mirrorHost(site.mirror)) return "This machine must reach it without a proxy, or else the site needs a mirror.";
  if (code === "UND_ERR_HEADERS_TIMEOUT")
    return "A proxy repository may still be fetching it from its publisher. Run the same command again.";
  return /ENOTFOUND|EAI_AGAIN/.test(code)
    ? "Set mirror.address, since no DNS resolves the name."
    : "Check mirror.url and mirror.address, and that this machine reaches the mirror without a proxy.";
}

/** Reaches the mirror as the hosts do: at its configured address, with its CA, and through no proxy. */
export class MirrorClient extends HttpClient {
  private readonly limit: pLimit.Limit;

  constructor(
    readonly site: Site,
    private readonly password = "",
    atOnce = 4,
  ) {
    super();
    this.limit = pLimit(atOnce);
  }

  /** Throws a `MirrorError` when there is no answer. */
  override send(url: string, request: Request = {}): Promise<Answer> {
    return this.limit(() => super.send(url, request));
  }

  /** Reads with the site's password, where that may go. */
  get(url: string, request: Request = {}): Promise<Answer> {
    return this.send(url, withAuthorization(request, this.login(url)));
  }

  /** The `Authorization` that logs in, for a URL that may have it. */
  login(url: string): string | undefined {
    const { username = "" } = this.site.mirror;
    return takesPassword(this.site, url) ? basicAuthorization(username, this.password) : undefined;
  }

  protected connect({ Agent }: typeof import("undici")): Dispatcher {
    const { caCertificate } = this.site.mirror;
    const configured: LookupFunction = (name, options, done) =>
      lookup(addressOf(this.site, name) ?? name, options, done);
    const trust = caCertificate && { secureContext: trusting(caCertificate) };
    return new Agent({
      headersTimeout: FIRST_BYTE_MS,
      connect: { lookup: configured, rejectUnauthorized: true, ...trust },
    });
  }

  protected explain(url: string, { code = "", message }: NodeJS.ErrnoException): MirrorError {
    const { host, hostname, origin, pathname } = new URL(url);
    const address = mirrorAddress(this.site);
    const at = address && hostname === mirrorHost(this.site.mirror) ? ` at ${address}` : "";
    if (isCertificateFault(code)) {
      return new MirrorError(
        "mirror-certificate",
        `The certificate of ${host}${at} was not accepted: ${message}.`,
        "Put its CA in mirror.caCertificate. The certificate must be current and name the host in mirror.url.",
      );
    }
    const found = `The request for ${origin}${pathname}${at} failed: ${message.trim().replace(/\.$/, "") || code}.`;
    return new MirrorError("mirror-unreachable", found, adviceFor(this.site, code));
  }
}

export async function withClient<T>(
  site: Site,
  password: string | undefined,
  use: (client: MirrorClient) => Promise<T>,
): Promise<T> {
  const client = new MirrorClient(site, password);
  try {
    return await use(client);
  } finally {
    await client.close();
  }
}

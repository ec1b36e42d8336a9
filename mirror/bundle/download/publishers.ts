import { Agent, type Dispatcher, ProxyAgent, request } from "undici";
import { portOf } from "../../address";
import { followRedirects, type Headers, redirectOf } from "../../http/connections";
import { isCertificateFault } from "../../http/exchange";
import { errorForStatus, withRetries } from "../retry";

/** The publisher answered, and has no such thing. */
export class NotPublished extends Error {}

function variable(env: NodeJS.ProcessEnv, name: string): string | undefined {
  return env[name.toLowerCase()] || env[name] || undefined;
}

/** As for curl, a name covers its subdomains, with or without a leading dot. */
function isExempt(url: URL, noProxy: string): boolean {
  const port = portOf(url);
  return noProxy.split(/[,\s]+/).some((entry) => {
    const name = entry.toLowerCase().replace(/^\*?\./, "");
    return name === "*" || [url.hostname, `${url.hostname}:${port}`].some((host) => `.${host}`.endsWith(`.${name}`));
  });
}

export function proxyFor(url: URL, env: NodeJS.ProcessEnv): URL | undefined {
  const names = url.protocol === "https:" ? ["HTTPS_PROXY", "HTTP_PROXY"] : ["HTTP_PROXY"];
  const name = names.find((each) => variable(env, each));
  const value = name && variable(env, name);
  if (!value || isExempt(url, variable(env, "NO_PROXY") ?? "")) return undefined;
  const proxy = value.includes("://") ? value : `http://${value}`;
  if (/^https?:/i.test(proxy) && URL.canParse(proxy)) return new URL(proxy);
  // The value is not shown, since it may hold a password.
  throw new Error(`${name} is not the URL of an HTTP proxy. Write it as http://proxy.example.com:3128.`);
}

const SILENCE = { headersTimeout: 60_000, bodyTimeout: 60_000 };

export type Response = Dispatcher.ResponseData;

export function header(response: Response, name: string): string | undefined {
  return [response.headers[name]].flat()[0];
}

/** Throws unless the answer is the file itself. */
export async function requireFile(url: string, response: Response): Promise<void> {
  const status = response.statusCode;
  const isContent = status === 200 || status === 206;
  if (isContent && !/html/i.test(header(response, "content-type") ?? "")) return;
  await response.body.dump();
  if (isContent) throw new Error(`${url} answered with a web page. A proxy may be asking for a login.`);
  if (status === 404) throw new NotPublished(`${url} answered 404. Check that this version is a release that exists.`);
  throw errorForStatus(status, `${url} answered ${status}.`, header(response, "retry-after"));
}

/** Reaches the internet, through the proxy that the environment names. */
export class Publishers {
  private readonly dispatchers = new Map<string | undefined, Dispatcher>();
  private readonly texts = new Map<string, Promise<string>>();

  constructor(private readonly env: NodeJS.ProcessEnv = process.env) {}

  open(url: string, headers: Headers = {}): Promise<Response> {
    return followRedirects(url, headers, async (target, sent) => {
      const response = await this.send(target, sent);
      const location = redirectOf(response.statusCode, header(response, "location"));
      if (location) await response.body.dump();
      return { response, location };
    });
  }

  /** Fetched once, since one list of checksums serves several files. */
  text(url: string): Promise<string> {
    const text =
      this.texts.get(url) ??
      withRetries(async () => {
        const response = await this.open(url);
        await requireFile(url, response);
        return response.body.text();
      });
    this.texts.set(url, text);
    return text;
  }

  async close(): Promise<void> {
    await Promise.all([...this.dispatchers.values()].map((each) => each.destroy()));
  }

  private async send(url: URL, headers: Headers): Promise<Response> {
    const proxy = proxyFor(url, this.env);
    const dispatcher = this.dispatchers.get(proxy?.href) ?? (proxy ? new ProxyAgent(proxy.href) : new Agent());
    this.dispatchers.set(proxy?.href, dispatcher);
    try {
      const own = { "user-agent": "gpuplane", "accept-encoding": "identity" };
      const response = await request(url, { dispatcher, headers: { ...own, ...headers }, ...SILENCE });
      // A connection can drop before anything reads the body. Its reader still gets the error.
      response.body.on("error", () => undefined);
      return response;
    } catch (cause) {
      const { code = "", message } = cause as NodeJS.ErrnoException;
      const advice = isCertificateFault(code)
        ? "If a proxy inspects TLS, name its CA's file in NODE_EXTRA_CA_CERTS."
        : "Check this machine's way to the internet, and HTTPS_PROXY.";
      const route = proxy ? ` through the proxy ${proxy.host}` : "";
      throw new Error(`${url.origin} could not be reached${route}: ${message || code}. ${advice}`, { cause });
    }
  }
}

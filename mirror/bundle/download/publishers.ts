import type { Dispatcher } from "undici";
import { type Answer, header } from "../../http/answers";
import { HttpClient, isCertificateFault } from "../../http/client";
import { transientStatus } from "../../http/retry";

const FIRST_BYTE_MS = 120_000;

/** The publisher answered, and has no such thing. */
export class NotPublished extends Error {}

function variable(env: NodeJS.ProcessEnv, name: string): string {
  return env[name.toLowerCase()] || env[name] || "";
}

/** As for curl, the scheme may be left out. */
function proxyIn(env: NodeJS.ProcessEnv, name: string): string {
  const value = variable(env, name);
  const proxy = !value || value.includes("://") ? value : `http://${value}`;
  if (!proxy || (/^https?:/i.test(proxy) && URL.canParse(proxy))) return proxy;
  // The value is not shown, since it may hold a password.
  throw new Error(`${name} is not the URL of an HTTP proxy. Write it as http://proxy.example.com:3128.`);
}

/** Why an answer is not the file itself. */
export function faultOf(answer: Pick<Answer, "url" | "status" | "headers">): Error | undefined {
  const { url, status } = answer;
  if (status === 404) return new NotPublished(`${url} answered 404. Check that this version is a release that exists.`);
  const refused = `${url} answered ${status}.`;
  if (status !== 200 && status !== 206)
    return transientStatus(status, refused, header(answer, "retry-after")) ?? new Error(refused);
  if (!/html/i.test(header(answer, "content-type") ?? "")) return undefined;
  return new Error(`${url} answered with a web page. A proxy may be asking for a login.`);
}

export function bodyOf(answer: Answer): Buffer {
  const fault = faultOf(answer);
  if (fault) throw fault;
  return answer.body;
}

/** Reaches the internet, through the proxy that the environment names. */
export class Publishers extends HttpClient {
  private readonly proxies: Readonly<Record<"httpProxy" | "httpsProxy" | "noProxy", string>>;
  private readonly texts = new Map<string, Promise<string>>();

  constructor(env: NodeJS.ProcessEnv = process.env) {
    super();
    this.proxies = {
      httpProxy: proxyIn(env, "HTTP_PROXY"),
      httpsProxy: proxyIn(env, "HTTPS_PROXY"),
      noProxy: variable(env, "NO_PROXY"),
    };
  }

  /** Fetched once, since one list of checksums serves several files. */
  text(url: string): Promise<string> {
    const text = this.texts.get(url) ?? this.send(url).then((answer) => bodyOf(answer).toString());
    this.texts.set(url, text);
    return text;
  }

  protected connect({ EnvHttpProxyAgent }: typeof import("undici")): Dispatcher {
    return new EnvHttpProxyAgent({ ...this.proxies, headersTimeout: FIRST_BYTE_MS });
  }

  protected explain(url: string, { code = "", message }: NodeJS.ErrnoException): Error {
    const proxy = this.proxies.httpsProxy || this.proxies.httpProxy;
    const advice = isCertificateFault(code)
      ? "If a proxy inspects TLS, name its CA's file in NODE_EXTRA_CA_CERTS."
      : `Check this machine's way to the internet, and ${proxy ? `the proxy ${new URL(proxy).host}` : "HTTPS_PROXY"}.`;
    return new Error(`The request for ${url} failed: ${message || code}. ${advice}`);
  }
}

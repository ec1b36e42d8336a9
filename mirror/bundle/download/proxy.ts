import { portOf } from "../../address";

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

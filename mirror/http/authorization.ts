import { z } from "zod";
import { parseJson } from "./answers";

const Token = z.object({ token: z.string(), access_token: z.string() }).partial();

export function basicAuthorization(username: string, password: string): string {
  return `Basic ${Buffer.from(`${username}:${password}`).toString("base64")}`;
}

/** Where a registry's `WWW-Authenticate` says to get a token. */
export interface Challenge {
  readonly realm: string;
  readonly service?: string;
  readonly scope?: string;
}

/** Undefined where the registry wants no token. */
export function bearerChallenge(header: string | undefined): Challenge | undefined {
  const [, fields = ""] = /\bBearer\s(.*)/i.exec(header ?? "") ?? [];
  const field = (name: string): string | undefined => new RegExp(`\\b${name}="([^"]*)"`, "i").exec(fields)?.[1];
  const realm = field("realm");
  return realm ? { realm, service: field("service"), scope: field("scope") } : undefined;
}

/** A realm may be relative to the registry's `root`. */
export function tokenUrl({ realm, service }: Challenge, root: string, scope: string): URL {
  const url = new URL(realm, root);
  if (service) url.searchParams.set("service", service);
  url.searchParams.set("scope", scope);
  return url;
}

/** The `Authorization` that a token realm's answer grants. */
export function bearerFrom(body: Buffer): string | undefined {
  const granted = Token.safeParse(parseJson(body)).data;
  const token = granted?.token || granted?.access_token;
  return token ? `Bearer ${token}` : undefined;
}

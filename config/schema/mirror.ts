import { X509Certificate } from "node:crypto";
import { z } from "zod";
import * as is from "./formats";

const SEGMENT = "\\w[-\\w.~]*";
const URL_PATTERN = `https?://[A-Za-z0-9](?:[-A-Za-z0-9.]*[A-Za-z0-9])?(?::[0-9]{1,5})?(?:/${SEGMENT})*/*`;

function normalUrl(url: string): string {
  return new URL(url).href.replace(/\/+$/, "");
}

const URL_REMEDY = "write a URL such as https://nexus.example.com, with no credentials, query or spaces.";
const url = is
  .text(URL_PATTERN, URL_REMEDY)
  .refine((value) => URL.canParse(value), { error: URL_REMEDY, abort: true })
  .refine((value) => !/\/(repository|v2)(\/|$)/.test(new URL(value).pathname), {
    error: "write only the part before /repository or /v2, which are added for each repository.",
  })
  .transform(normalUrl);

function apiRoot(value: string): string {
  if (!value.includes("://")) return value;
  const root = normalUrl(value);
  return new URL(root).pathname.split("/").includes("v2") ? root : `${root}/v2`;
}

const REGISTRY_REMEDY =
  "write a repository's name, or the URL of its API root such as https://nexus.example.com:5000/v2.";
const registry = is
  .text(`${SEGMENT}|${URL_PATTERN}`, REGISTRY_REMEDY)
  .refine((value) => !value.includes("://") || URL.canParse(value), { error: REGISTRY_REMEDY })
  .refine((value) => value.split("/").filter((part) => part === "v2").length < 2, {
    error: "/v2 appears twice, so every pull would get a 404. Keep one.",
  })
  .transform(apiRoot);

function proxyOf(upstream: string, repository: string): z.ZodDefault<typeof registry> {
  return registry.default(repository).describe(`The proxy of ${upstream}.`);
}

function certificatesIn(pem: string): string[] {
  const blocks = pem.match(/-----BEGIN CERTIFICATE-----[^-]*(-----END CERTIFICATE-----)?/g) ?? [];
  try {
    return blocks.map((block) => new X509Certificate(block.replace(/^[ \t]+/gm, "")).toString());
  } catch {
    return [];
  }
}

const PEM = "paste the CA's certificate itself, from BEGIN CERTIFICATE to END CERTIFICATE, as a block after `|`.";
const certificates = z
  .string({ error: PEM })
  .refine((pem) => !pem.includes("PRIVATE KEY"), {
    error: "this holds a private key. Keep only the certificate.",
    abort: true,
  })
  .refine((pem) => certificatesIn(pem).length > 0, { error: PEM })
  .transform((pem) => certificatesIn(pem).join(""));

const repository = is.text(SEGMENT, "write a repository's name, of letters, digits and `_.-`.");

export const mirror = is
  .section({
    url: url.describe("The server's base URL, with its context path if it has one."),
    address: is.address.optional().describe("The server's address. Needed when no DNS resolves its name."),
    style: is
      .oneOf("auto", "repository", "path-routing")
      .default("auto")
      .describe("Images are at `/repository/<name>/v2` or at `/v2/<name>`. `auto` finds which works."),
    caCertificate: certificates
      .optional()
      .describe("The CA that signed the server's certificate, in PEM, if hosts do not trust it yet."),
    registries: is
      .section({
        "docker.io": proxyOf("docker.io", "docker-hub"),
        "registry.k8s.io": proxyOf("registry.k8s.io", "k8s"),
        "nvcr.io": proxyOf("nvcr.io", "nvcr"),
        "quay.io": proxyOf("quay.io", "quay"),
        "ghcr.io": proxyOf("ghcr.io", "ghcr"),
      })
      .prefault({})
      .describe("For each registry, a repository's name or the whole URL of its API root."),
    kubernetesRepository: repository.default("k8s-release").describe("The raw proxy of dl.k8s.io."),
    bundleRepository: repository.default("content").describe("The raw repository that holds the bundle."),
    bundlePath: is
      .text(
        `/?${SEGMENT}(?:/${SEGMENT})*/?`,
        "write a folder's path inside the repository, such as k8s-offline/v1.36.4.",
      )
      .overwrite((path) => path.replace(/^\/|\/$/g, ""))
      .optional()
      .describe("The folder that holds the bundle's SHA256SUMS. Default: `k8s-offline/<versions.kubernetes>`."),
  })
  .describe("The Nexus server from which everything is downloaded.");

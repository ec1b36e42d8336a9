import { X509Certificate } from "node:crypto";
import { z } from "zod";
import { DEFAULT_PROXIES, isDirectory, type Registry } from "../mirror";
import * as is from "./formats";

const SEGMENT = "\\w[-\\w.~]*";
const URL_PATTERN = `https?://[A-Za-z0-9](?:[-A-Za-z0-9.]*[A-Za-z0-9])?(?::[0-9]{1,5})?(?:/${SEGMENT})*/*`;

function normalUrl(url: string): string {
  return new URL(url).href.replace(/\/+$/, "");
}

function location(example: string): z.ZodString {
  const remedy = `write a URL such as ${example} or file:///opt/bundle, with no credentials, query or spaces.`;
  return is
    .text(`${URL_PATTERN}|file://(?:/${SEGMENT})+/*`, remedy)
    .refine((value) => URL.canParse(value), { error: remedy, abort: true });
}

const url = location("https://nexus.example.com")
  .refine((value) => isDirectory(value) || !/\/(repository|v2)(\/|$)/.test(new URL(value).pathname), {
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

function proxyOf(upstream: Registry): z.ZodOptional<typeof registry> {
  const byDefault = `\`${DEFAULT_PROXIES[upstream]}\`, on a server without \`imageRepository\``;
  return registry.optional().describe(`The proxy of ${upstream}. Default: ${byDefault}.`);
}

export const registryName = is.text(is.REGISTRY_NAME, "write a registry's name, such as gcr.io.");

function certificatesIn(pem: string): string[] {
  const blocks = pem.match(/-----BEGIN CERTIFICATE-----[^-]*(-----END CERTIFICATE-----)?/g) ?? [];
  try {
    return blocks.map((block) => new X509Certificate(block.replace(/^[ \t]+/gm, "")).toString());
  } catch {
    return [];
  }
}

const PEM = "paste the CA's certificate itself, from BEGIN CERTIFICATE to END CERTIFICATE, as a block after `|`.";
export const certificates = z
  .string({ error: PEM })
  .refine((pem) => !pem.includes("PRIVATE KEY"), {
    error: "this holds a private key. Keep only the certificate.",
    abort: true,
  })
  .refine((pem) => certificatesIn(pem).length > 0, { error: PEM })
  .transform((pem) => certificatesIn(pem).join(""));

export const username = is.text("[!-9;-~]{1,128}", "write a user's name, with no spaces or colons.");

const repository = is.text(SEGMENT, "write a repository's name, of letters, digits and `_.-`.");

export const mirror = is
  .section({
    url: url
      .optional()
      .describe(
        "The server's base URL, with its context path if it has one; or `file://` and the folder that holds the bundle on each host. Without it, everything comes from its publisher.",
      ),
    address: is.address.optional().describe("The server's address. Needed when no DNS resolves its name."),
    style: is
      .oneOf("auto", "repository", "path-routing")
      .default("auto")
      .describe("Images are at `/repository/<name>/v2` or at `/v2/<name>`. `auto` finds which works."),
    caCertificate: certificates
      .optional()
      .describe("The CA that signed the server's certificate, in PEM, if hosts do not trust it yet."),
    username: username
      .optional()
      .describe("The user that reads from the server. Its password is the secret `mirrorPassword`."),
    registries: is
      .section({
        "docker.io": proxyOf("docker.io"),
        "registry.k8s.io": proxyOf("registry.k8s.io"),
        "nvcr.io": proxyOf("nvcr.io"),
        "quay.io": proxyOf("quay.io"),
        "ghcr.io": proxyOf("ghcr.io"),
      })
      .prefault({})
      .describe("For each registry, a repository's name or the whole URL of its API root."),
    otherRegistries: z
      .record(registryName, registry, is.MAPPING)
      .default({})
      .describe("The same for further registries, such as `gcr.io: gcr`."),
    imageRepository: registry
      .optional()
      .describe("One hosted repository, by name or URL, that holds every image under `<registry>/<name>`."),
    kubernetesRepository: repository
      .default("k8s-release")
      .describe("The raw proxy of dl.k8s.io, for a bundle that lacks kubeadm, kubelet and kubectl."),
    bundleRepository: repository.default("content").describe("The raw repository that holds the bundle."),
    bundlePath: is
      .text(
        `/?${SEGMENT}(?:/${SEGMENT})*/?`,
        "write a folder's path inside the repository, such as k8s-offline/v1.36.4.",
      )
      .overwrite((path) => path.replace(/^\/|\/$/g, ""))
      .optional()
      .describe("The folder that holds the bundle's SHA256SUMS. Default: `k8s-offline/<versions.kubernetes>`."),
    bundleUrl: location("https://files.example.com/k8s")
      .transform(normalUrl)
      .optional()
      .describe("That folder's whole URL, or a `file://` on each host, where the server has no raw repository."),
    extraImages: is
      .list(is.imageWithRegistry)
      .default([])
      .describe("More images for the bundle and the check, such as your workloads'."),
    hostSystems: is
      .list(
        is.text(
          "[a-z][-a-z]*[0-9][0-9.]*",
          "write ID and VERSION_ID of /etc/os-release as one word, such as ubuntu24.04.",
        ),
      )
      .default([])
      .describe("The systems, such as `ubuntu24.04`, for which driver images are bundled."),
  })
  .prefault({})
  .describe("Where binaries, charts and images come from.");

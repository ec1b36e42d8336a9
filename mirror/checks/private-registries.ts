import { registryHost } from "../../config/mirror";
import type { PrivateRegistry } from "../../config/schema/registries";
import type { Secrets } from "../../config/secrets";
import { secureKey } from "../../config/secure-values";
import type { Site } from "../../config/site";
import { staticHosts } from "../../config/topology";
import { sharesPassword } from "../address";
import { caught, MirrorError, type MirrorFinding } from "../finding";
import { describeStatus } from "../http/answers";
import { type MirrorClient, withClient } from "../http/mirror";
import { Registry } from "../images/registry";
import { challengeField, RegistryClient } from "../images/registry-client";
import { publisherRoot } from "../layout";
import { checkStore, type NeededImage } from "./images";

/** A client for a site with this mirror trusts only this registry's CA, and sends only its password. */
function asMirror(site: Site, { name, caCertificate, username }: PrivateRegistry): Site {
  const address = staticHosts(site).find(({ names }) => names.includes(registryHost(name)))?.address;
  const url = new URL(publisherRoot(name)).origin;
  return { ...site, mirror: { ...site.mirror, url, address, caCertificate, username } };
}

async function tryLogin(client: MirrorClient, { name, username }: PrivateRegistry): Promise<void> {
  const root = publisherRoot(name);
  const realm = challengeField(await client.send(`${root}/`), "realm");
  if (!username) return;
  if (realm && !(URL.canParse(realm) && sharesPassword(root, realm))) {
    const found = `${name} names the token realm ${realm}, to which nodes would send its password.`;
    throw new MirrorError(
      "registry-access",
      found,
      "Have the registry hand out tokens under its own name, over HTTPS.",
    );
  }
  // That it lacks this image, or keeps it from this user, says nothing against the password.
  const answer = await new RegistryClient(client, root, client.login(root)).send("gpuplane", "manifests/latest");
  if (answer.failedAt !== "challenge" && answer.failedAt !== "realm") return;
  const found = `${name} does not accept the password of ${username}: ${describeStatus(answer)}.`;
  throw new MirrorError("registry-access", found, "Set it again with `pulumi config set --secret --path`.");
}

function toFinding(error: MirrorError): MirrorFinding {
  if (error.id === "registry-access") return error.toFinding();
  if (error.id === "mirror-certificate")
    return new MirrorError("registry-access", error.found, "Put its CA in its caCertificate.").toFinding();
  // The cluster itself needs nothing from it, so an outage must not stop a repair.
  const remedy = "Its password and its images were not checked. Check its name and its address.";
  return new MirrorError("registry-access", error.found, remedy).toFinding([], "warn");
}

export async function checkPrivateRegistry(
  site: Site,
  registry: PrivateRegistry,
  images: readonly NeededImage[],
  secrets: Secrets = {},
): Promise<readonly MirrorFinding[]> {
  const { name, password: secure } = registry;
  const password = secure && secrets[secureKey(secure)];
  if (secure && password === undefined) {
    const remedy = "Log in to the stack's backend, so that Pulumi can decrypt its password.";
    return [new MirrorError("registry-access", `${name} was not checked.`, remedy).toFinding([], "warn")];
  }
  return withClient(asMirror(site, registry), password, async (client) => {
    const failure = await tryLogin(client, registry).catch(caught);
    if (failure) return [toFinding(failure)];
    const store = new Registry(client, publisherRoot(name), () => `Push it to ${name}, or correct its name.`);
    const own = images.filter((image) => image.registry === name);
    return (await checkStore(site, store, own)).findings;
  });
}

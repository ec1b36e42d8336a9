import { parse } from "yaml";
import { KeyPair, issue } from "../cert-manager/signing";
import { requiredEnv, start } from "../host/program";
import { Client, pathOf, tolerate } from "../kube/client";
import { SECRET, secretData, secretText } from "../kube/kinds";

interface Wanted {
  readonly name: string;
  readonly namespace: string;
  readonly commonName: string;
  readonly hosts: readonly string[];
  readonly usage: readonly string[];
  readonly validity: string;
}

const CA_VALIDITY = "26280h";
/** Quick to make, also under emulation. */
const privateKey = { algorithm: "ECDSA" };

const flag = (name: string): string => process.argv.find((word) => word.startsWith(`--${name}=`))?.split("=")[1] ?? "";

async function authority(client: Client): Promise<KeyPair> {
  const metadata = { name: flag("ca-secret-name"), namespace: flag("ca-secret-namespace") };
  const secret = await client.get(SECRET, metadata);
  const [cert, key] = [secretText(secret, "ca.crt"), secretText(secret, "ca.key")];
  if (cert && key) return { cert, key };
  const made = await issue({ commonName: flag("ca-common-name"), isCA: true, duration: CA_VALIDITY, privateKey });
  await client.write(SECRET, { metadata, data: secretData({ "ca.crt": made.cert, "ca.key": made.key }) });
  return made;
}

start(async () => {
  const client = Client.inCluster();
  const ca = await authority(client);
  const { certs } = parse(requiredEnv("CILIUM_CERTGEN_CONFIG")) as { certs: readonly Wanted[] };
  for (const { name, namespace, commonName, hosts, usage, validity } of certs) {
    const { cert, key } = await issue(
      { commonName, dnsNames: hosts, usages: usage, duration: validity, privateKey },
      ca,
    );
    const data = secretData({ "ca.crt": ca.cert, "tls.crt": cert, "tls.key": key });
    // The chart's Role allows only create and update.
    const body = { metadata: { name, namespace }, type: "kubernetes.io/tls", data };
    const created = await client.write(SECRET, body).catch(tolerate(409));
    if (!created) await client.request("PUT", pathOf(SECRET, body.metadata), { body });
  }
});

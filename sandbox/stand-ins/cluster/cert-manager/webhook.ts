import { setTimeout as sleep } from "node:timers/promises";
import { reportReady, requiredEnv, retry, start } from "../host/program";
import { serveWebhook } from "../kube/admission";
import { Client } from "../kube/client";
import { SECRET, secretData } from "../kube/kinds";
import { keyPairIn } from "./issuing";
import { CertificateSpec } from "./kinds";
import { KeyPair, issue } from "./signing";
import { validateCertificate } from "./validation";

/** The real webhook is not up at once either. */
const START_DELAY_MS = 3_000;
const KEY = { privateKey: { algorithm: "ECDSA" }, duration: "8760h" };

/** The replicas share one CA, through a Secret that the first of them makes. */
async function sharedAuthority(client: Client, namespace: string, name: string): Promise<KeyPair> {
  const existing = keyPairIn(await client.get(SECRET, { namespace, name }));
  if (existing) return existing;
  const { cert, key } = await issue({ ...KEY, commonName: name, isCA: true });
  const data = secretData({ "tls.crt": cert, "tls.key": key, "ca.crt": cert });
  await client.write(SECRET, { metadata: { namespace, name }, data });
  return { cert, key };
}

start(async () => {
  const [namespace, service] = [requiredEnv("POD_NAMESPACE"), requiredEnv("SERVICE_NAME")];
  const client = Client.inCluster();
  const authority = await retry(() => sharedAuthority(client, namespace, `${service}-ca`));
  const { cert, key } = await issue({ ...KEY, dnsNames: [`${service}.${namespace}.svc`] }, authority);
  await sleep(START_DELAY_MS);
  serveWebhook<{ kind: string; spec: CertificateSpec }>(
    () => ({ cert, key }),
    ({ kind, spec }) => {
      if (kind === "Certificate") validateCertificate(spec);
      return [];
    },
  );
  reportReady();
});

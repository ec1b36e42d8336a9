import { log, requiredEnv, retry, start } from "../host/program";
import { Client, pathOf } from "../kube/client";
import { seconds } from "../kube/duration";
import { CERTIFICATE } from "./kinds";

// The post-install hook: it ends once a Certificate gets through the webhook.
start(async () => {
  const client = Client.inCluster();
  const timeout = requiredEnv("TIMEOUT");
  setTimeout(
    () => {
      log(`the cert-manager API was not ready within ${timeout}`);
      process.exit(1);
    },
    seconds(timeout) * 1000,
  );
  const body = {
    apiVersion: CERTIFICATE.apiVersion,
    kind: CERTIFICATE.kind,
    metadata: { generateName: "cmapichecker-" },
    spec: { secretName: "cmapichecker", dnsNames: ["cmapichecker.test"], issuerRef: { name: "cmapichecker" } },
  };
  const path = `${pathOf(CERTIFICATE, { namespace: requiredEnv("POD_NAMESPACE") })}?dryRun=All`;
  await retry(() => client.request("POST", path, { body }));
  log("The cert-manager API is ready");
  process.exit(0);
});

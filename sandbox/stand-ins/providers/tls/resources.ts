import type { z } from "zod";
import { changedKeys, type Properties, reveal, secret, unknowns } from "../properties";
import type { Change, ResourceType } from "../resource";
import { HOUR_MILLISECONDS, request, selfSign, signLocally } from "./certificates";
import { locallySignedInputs, requestInputs, selfSignedInputs } from "./inputs";
import { generateKey, keyInputs } from "./keys";

const SENSITIVE = ["privateKeyPem", "privateKeyPemPkcs8", "caPrivateKeyPem"];
const CERTIFICATE_OUTPUTS = ["certPem", "validityStartTime", "validityEndTime", "readyForRenewal"];

function withSecrets(state: Properties): Properties {
  return Object.fromEntries(
    Object.entries(state).map(([key, value]) => [key, SENSITIVE.includes(key) ? secret(value) : value]),
  );
}

/** Every input but the renewal window replaces, and so does entering that window. */
function diff(oldInputs: Properties, newInputs: Properties, state: Properties): Change[] {
  const [olds, news] = [reveal(oldInputs), reveal(newInputs)] as [Properties, Properties];
  const changes = changedKeys(olds, news).map((key) => ({ key, replaces: key !== "earlyRenewalHours" }));
  const end = reveal(state.validityEndTime);
  const window = Number(news.earlyRenewalHours ?? 0) * HOUR_MILLISECONDS;
  const due = typeof end === "string" && Date.now() >= Date.parse(end) - window;
  return due ? [...changes, { key: "readyForRenewal", replaces: true }] : changes;
}

/** Inputs come back as outputs, private keys included. */
function tlsResource<Inputs extends object>(
  schema: z.ZodType<Inputs>,
  outputs: readonly string[],
  make: (inputs: Inputs) => Properties | Promise<Properties>,
): ResourceType {
  return {
    inputs: schema,
    diff,
    async create(inputs, { preview }) {
      if (preview) return withSecrets({ ...inputs, ...unknowns(outputs) });
      const withDefaults = schema.parse(reveal(inputs));
      return withSecrets({ ...withDefaults, ...inputs, ...(await make(withDefaults)) });
    },
    update: (inputs, state) => Promise.resolve(withSecrets({ ...state, earlyRenewalHours: 0, ...inputs })),
  };
}

export const tlsResources = {
  "tls:index/privateKey:PrivateKey": tlsResource(
    keyInputs,
    ["privateKeyPem", "privateKeyPemPkcs8", "publicKeyPem"],
    generateKey,
  ),
  "tls:index/certRequest:CertRequest": tlsResource(requestInputs, ["certRequestPem", "keyAlgorithm"], request),
  "tls:index/selfSignedCert:SelfSignedCert": tlsResource(
    selfSignedInputs,
    [...CERTIFICATE_OUTPUTS, "keyAlgorithm"],
    selfSign,
  ),
  "tls:index/locallySignedCert:LocallySignedCert": tlsResource(
    locallySignedInputs,
    [...CERTIFICATE_OUTPUTS, "caKeyAlgorithm"],
    signLocally,
  ),
};

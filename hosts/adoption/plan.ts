import { CA_ISSUER } from "../../config/issuer";
import type { Site, SiteNode } from "../../config/site";
import { valueAt } from "../../lib/merge";
import { chainOf, parseCertificate } from "../../lib/pem";
import { fresh, occasionalRun, SPENT } from "../plan/intent";
import { clusterOf, isAdopting, memberControlPlanes } from "../plan/members";
import type { Run } from "../steps/run";
import type { Facts } from "../survey/facts";
import { liveObject, namesInUse } from "./live-objects";
import { ROOT_KEY_STEP } from "./steps";

/** The root that the cluster had, which is the stack's first. */
export interface AdoptedRoot {
  readonly certificate: string;
  /** The Secret that holds its key, for as long as the stack does not. */
  readonly secretName: string;
  readonly run: Run;
}

export interface AdoptionPlan {
  /** For a step of the adoption, by its resource's name. A stack that built its cluster has none. */
  readonly runOf: (name: string) => Run | undefined;
  /** The control plane that hands out the key for Secrets. */
  readonly keyHolder?: SiteNode;
  readonly root?: AdoptedRoot;
  /** Objects that keep the name which they had, by our name for them. */
  readonly names: Readonly<Partial<Record<string, string>>>;
  readonly notices: readonly string[];
}

function rootOf(site: Site, facts: Facts, nonce: string): AdoptedRoot | undefined {
  const { setup, stack } = facts;
  if (stack?.adoptedRoot && stack.revisions[ROOT_KEY_STEP])
    return { certificate: stack.adoptedRoot, secretName: "", run: SPENT };
  const signer = parseCertificate(setup?.signer);
  if (!setup || !site.certManager.enabled || !signer?.verify(signer.publicKey)) return undefined;
  const issuer = liveObject(setup, "ClusterIssuer", { name: CA_ISSUER });
  return {
    certificate: chainOf(signer.toString())[0] ?? "",
    secretName: String(valueAt(issuer?.spec, ["ca", "secretName"])),
    run: fresh("adopt", nonce),
  };
}

function noticesOf(facts: Facts, root: AdoptedRoot | undefined): string[] {
  const planes = memberControlPlanes(facts);
  const isEncrypted = planes.every(({ setup, records }) => setup?.keys && !records.adoption);
  return [
    "etcd and the PKI are saved first, as before-adoption-TIME in /var/lib/gpuplane/backups",
    ...(isEncrypted
      ? []
      : ["Secrets get encrypted: each API server restarts once to read the key, and once more to use it"]),
    ...(root?.secretName && !clusterOf(facts)?.caSecret?.ours
      ? [
          `the root in the Secret ${root.secretName} becomes the stack's, and ${CA_ISSUER} signs with an intermediate of it`,
        ]
      : []),
  ];
}

export function planAdoption(site: Site, facts: Facts, nonce: string): AdoptionPlan {
  const due = isAdopting(facts) ? fresh("adopt", nonce) : undefined;
  const root = rootOf(site, facts, nonce);
  return {
    runOf: (name) => occasionalRun(facts, name, due),
    keyHolder: memberControlPlanes(facts).find(({ setup }) => setup?.keys)?.node,
    root,
    names: { ...(facts.setup && namesInUse(site, facts.setup)), ...facts.stack?.objectNames },
    notices: due ? noticesOf(facts, root) : [],
  };
}

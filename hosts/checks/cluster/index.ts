import type { Secrets } from "../../../config/secrets";
import type { Site } from "../../../config/site";
import type { Finding } from "../../../lib/finding";
import { effectsOf } from "../../plan/effects";
import type { Facts } from "../../survey/facts";
import { checkAdoptionKey } from "./adoption";
import { checkApps } from "./apps";
import { checkCertificates, checkControlPlane } from "./control-plane";
import { checkDefaults } from "./defaults";
import { checkDisruption, checkMaintenance, checkPermissions } from "./disruption";
import { checkEdits } from "./edits";
import { checkInstallations } from "./hosts";
import { checkIssuer } from "./issuer";
import { checkCharts, checkSweeps } from "./layers";
import { checkMembership } from "./membership";
import { checkStrays } from "./strays";
import { checkSuppliedCa } from "./supplied-ca";
import { checkVersions } from "./versions";
import { checkWorkloads } from "./workloads";

export function checkCluster(site: Site, facts: Facts, secrets: Secrets, now: number): Finding[] {
  return [
    ...checkInstallations(site, facts),
    ...checkAdoptionKey(site, facts),
    ...checkMaintenance(facts),
    ...checkCertificates(site, facts),
    ...checkControlPlane(site, facts),
    ...checkMembership(site, facts),
    ...checkVersions(site, facts),
    ...checkCharts(site, facts),
    ...checkSweeps(site, facts),
    ...checkEdits(site, facts),
    ...checkDisruption(site, effectsOf(site, facts)),
    ...checkWorkloads(site, facts),
    ...checkPermissions(site),
    ...checkStrays(site, facts),
    ...checkDefaults(site, facts),
    ...checkApps(site, facts),
    ...checkSuppliedCa(secrets, now),
    ...checkIssuer(site, facts, secrets, now),
  ];
}

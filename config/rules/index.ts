import { APP_RULES } from "../apps";
import { addressesAreInSubnet, addressesAreUnique, poolIsFree, serversStayReachable } from "./addresses";
import { rollSettingsAgree } from "./cluster";
import { freeFormIsText, imagesAreMirrored } from "./free-form";
import { canaryCanWork, hamiCanRun, layersHaveTheirAddresses, layersHaveWhatTheyNeed } from "./layers";
import { mirrorKeysGoTogether } from "./mirror";
import { namesAreUnambiguous, namesResolve } from "./names";
import { controlPlanesKeepQuorum, labelsAndTaintsAreTheSites, namedNodesExist, nodeNamesAreUnique } from "./nodes";
import { OVERRIDE_RULES } from "./overrides";
import { rangesAreApart, rangesHaveRoom, secondaryNetworksFit } from "./ranges";
import { registriesAreWhole } from "./registries";
import type { Rule } from "./rule";
import { versionsGoTogether } from "./versions";

export const RULES: readonly Rule[] = [
  rangesAreApart,
  rangesHaveRoom,
  secondaryNetworksFit,
  addressesAreInSubnet,
  addressesAreUnique,
  poolIsFree,
  serversStayReachable,
  nodeNamesAreUnique,
  controlPlanesKeepQuorum,
  labelsAndTaintsAreTheSites,
  namedNodesExist,
  namesAreUnambiguous,
  namesResolve,
  versionsGoTogether,
  layersHaveWhatTheyNeed,
  layersHaveTheirAddresses,
  hamiCanRun,
  canaryCanWork,
  ...OVERRIDE_RULES,
  rollSettingsAgree,
  freeFormIsText,
  imagesAreMirrored,
  mirrorKeysGoTogether,
  registriesAreWhole,
  ...APP_RULES,
];

import * as k8s from "@pulumi/kubernetes";
import type * as pulumi from "@pulumi/pulumi";
import { usersOf } from "../../config/apps";
import { TEAM_LABEL, USERS_NAMESPACE } from "../../config/apps/names";
import type { TeamSettings } from "../../config/apps/schema/team";
import { podSecurityLabels } from "../../config/placement";
import type { Site } from "../../config/site";
import { teamRules } from "../../manifests/teams";
import { adminsBinding, memberBindings, userAccount } from "../../manifests/teams/access";
import { teamBounds } from "../../manifests/teams/bounds";
import { APPLY_ANNOTATIONS, Layer, type LayerOptions } from "../layers/base/layer";

/** The people's accounts, and what holds for every team. */
export class Users extends Layer {
  constructor(site: Site, opts: LayerOptions) {
    super("Users", "users", opts);
    const users = usersOf(site);
    const home = users.length > 0 ? this.namespace(USERS_NAMESPACE, { level: "restricted" }) : undefined;
    for (const name of users) this.apply(userAccount(name), this.following(home), `user-${name}`);
    this.applyAll([adminsBinding(site.cluster.admins), ...teamRules(site)]);
    this.registerOutputs();
  }
}

export class Team extends Layer {
  constructor(settings: TeamSettings, users: pulumi.Resource, opts: LayerOptions) {
    const { name, podSecurity, deleteOnRemoval } = settings;
    super("Team", name, opts);
    const id = `team-${name}`;
    const labels = { ...podSecurityLabels(podSecurity), [TEAM_LABEL]: name };
    const home = new k8s.core.v1.Namespace(
      id,
      { metadata: { name, labels, annotations: APPLY_ANNOTATIONS } },
      { ...this.following(), retainOnDelete: !deleteOnRemoval },
    );
    // Pods that outlive their team stay within its bounds.
    const bounds = teamBounds(settings).map((object) =>
      this.apply(object, { ...this.following(home), retainOnDelete: true }, id),
    );
    for (const binding of memberBindings(settings))
      this.apply(binding, this.following(users, ...bounds), `${id}.${binding.metadata.name}`);
    this.registerOutputs();
  }
}

import { delimiter } from "node:path";
import { paths, stackName } from "../paths";

/** It guards only keys made for this sandbox, in a folder that only root can read. */
const PASSPHRASE = "sandbox";
/** The caller's own Pulumi set-up, and proxies that the sandbox's network cannot reach. */
const NOT_INHERITED = /^(PULUMI_(CONFIG_PASSPHRASE_FILE|ACCESS_TOKEN)|(https?|all|no)_proxy)$/i;

export function stackEnvironment(): NodeJS.ProcessEnv {
  return {
    ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !NOT_INHERITED.test(name))),
    PATH: [paths.bin, process.env.PATH].join(delimiter),
    KUBECONFIG: paths.kubeconfig,
    KUBECACHEDIR: `${paths.kubeconfig}.cache`,
    PULUMI_HOME: paths.pulumiHome,
    PULUMI_BACKEND_URL: `file://${paths.backend}`,
    PULUMI_STACK: stackName,
    PULUMI_CONFIG_PASSPHRASE: PASSPHRASE,
    PULUMI_SKIP_UPDATE_CHECK: "true",
    PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION: "true",
    PULUMI_DIY_BACKEND_DISABLE_CHECKPOINT_BACKUPS: "true",
    SANDBOX_PROJECT: paths.project,
    SANDBOX_CHECKPOINT: paths.checkpoint,
  };
}

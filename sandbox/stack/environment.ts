import { delimiter } from "node:path";
import { checkpointOf, mainStack, paths, type StackPlace } from "../paths";

/** It guards only keys made for this sandbox, in a folder that only root can read. */
const PASSPHRASE = "sandbox";
/** The caller's own Pulumi set-up, and proxies that the sandbox's network cannot reach. */
const NOT_INHERITED = /^(PULUMI_(CONFIG_PASSPHRASE_FILE|ACCESS_TOKEN)|(https?|all|no)_proxy)$/i;

export function stackEnvironment(stack: StackPlace = mainStack): NodeJS.ProcessEnv {
  return {
    ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !NOT_INHERITED.test(name))),
    PATH: [paths.bin, process.env.PATH].join(delimiter),
    KUBECONFIG: stack.kubeconfig,
    KUBECACHEDIR: `${stack.kubeconfig}.cache`,
    PULUMI_HOME: paths.pulumiHome,
    PULUMI_BACKEND_URL: `file://${stack.backend}`,
    PULUMI_STACK: stack.name,
    PULUMI_CONFIG_PASSPHRASE: PASSPHRASE,
    // Or each run warns that the Kubernetes provider is older than its SDK. The Go proxy has no later one.
    PULUMI_DEV: "true",
    PULUMI_SKIP_UPDATE_CHECK: "true",
    PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION: "true",
    PULUMI_DIY_BACKEND_DISABLE_CHECKPOINT_BACKUPS: "true",
    SANDBOX_PROJECT: stack.project,
    SANDBOX_CHECKPOINT: checkpointOf(stack),
    SANDBOX_KUBECONFIG: stack.kubeconfig,
  };
}

# shellcheck shell=bash
# Source this from Bash or zsh, to use the programs in this folder.

# zsh has no BASH_SOURCE, and names a sourced file in $0.
gpuplane_operator=$(CDPATH='' cd -- "$(dirname -- "${BASH_SOURCE[0]:-$0}")" >/dev/null && pwd)

if [ -x "$gpuplane_operator/pulumi/pulumi" ]; then
  export PATH="$gpuplane_operator/bin:$gpuplane_operator/pulumi:$gpuplane_operator/node/bin:$gpuplane_operator/tools:$PATH"
  # Where a site's project finds gpuplane and Pulumi's SDKs, unless it has brought its own node_modules.
  export NODE_PATH="$gpuplane_operator:$gpuplane_operator/gpuplane/node_modules"
  export PULUMI_HOME="$gpuplane_operator/pulumi-home"
  export PULUMI_SKIP_UPDATE_CHECK=true
  export PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION=true
  echo "pulumi, gpuplane, kubectl, helm and cilium are ready. Work in your site's project." >&2
  unset gpuplane_operator
else
  echo "There is no pulumi/pulumi in $gpuplane_operator. Unpack the whole archive, and source this from Bash or zsh." >&2
  unset gpuplane_operator
  false
fi

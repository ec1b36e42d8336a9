#!/bin/sh
# Installed as gpuplane: runs the command of the checkout that entered the sandbox.
exec node "$SANDBOX_PROJECT/cli/gpuplane.js" "$@"

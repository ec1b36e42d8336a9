#!/bin/sh
exec stand-in cilium-certgen "$@"

#!/bin/sh
exec stand-in rdma-plugin "$@"

apiVersion: v2
name: hami
description: Stands in for the real chart in the sandbox
version: 2.10.0
appVersion: 2.10.0

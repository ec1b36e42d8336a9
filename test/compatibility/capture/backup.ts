import { sealBackup } from "../../../hosts/recovery/archive";
import { decryptHostBackup } from "../../../hosts/recovery/archive/host-cipher";
import { piecesOf } from "../../../hosts/recovery/archive/tar";
import { execOk, sshOk } from "../../../sandbox/api";
import { collect, hostArchive, streamOf } from "../../unit/recovery/fixtures";
import { BACKUP_PASSPHRASE } from "../releases";
import { DUMMY } from "./dummies";

const PUBLIC = /^(info|kubeadm-init\.yaml|pki\/.*\.(crt|pub))$/;

/** The host's newest backup, with dummies for its keys and etcd's snapshot, sealed as `gpuplane backup` does it. */
export async function backupWithDummies(node: string) {
  const encoded = await sshOk(node, 'base64 -w 0 "$(ls -t /var/lib/gpuplane/backups/*.tar.gz | head -n 1)"');
  const key = await execOk(["pulumi", "stack", "output", "backupKey", "--show-secrets"]);
  const files: Record<string, string> = {};
  for await (const { path, data } of piecesOf(decryptHostBackup(streamOf(Buffer.from(encoded, "base64")), [key]))) {
    if (path !== "SHA256SUMS") files[path] = PUBLIC.test(path) ? (files[path] ?? "") + data.toString() : DUMMY;
  }
  const gatewayCa = { rootCaCertificate: DUMMY, rootCaKey: DUMMY };
  return collect(sealBackup(streamOf(hostArchive(files)), gatewayCa, BACKUP_PASSPHRASE));
}

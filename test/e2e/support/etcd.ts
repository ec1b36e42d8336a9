import { sshOk } from "../../../sandbox/api";

const PKI = "/etc/kubernetes/pki/etcd";

/** As a full database does. etcdctl can only take an alarm down. */
export const setSpaceAlarm = (action: "ACTIVATE" | "DEACTIVATE") =>
  sshOk(
    "cp1",
    `curl --silent --show-error --fail --cacert ${PKI}/ca.crt --cert ${PKI}/healthcheck-client.crt --key ${PKI}/healthcheck-client.key \
     --data '{"action":"${action}","memberID":"1","alarm":"NOSPACE"}' https://127.0.0.1:2379/v3/maintenance/alarm`,
  );

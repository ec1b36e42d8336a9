// The example's rules under the real promtool, for the faults that the sandbox cannot have.
import { spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parse, stringify } from "yaml";
import { prometheusPrograms } from "../../../sandbox/mirror/extras";
import { paths } from "../../../sandbox/paths";

const [{ manifests }] = parse(readFileSync(join(paths.project, "examples/Pulumi.monitoring.yaml"), "utf8")).config[
  "gpuplane:addons"
];
const RULES = manifests.find(({ kind }) => kind === "ConfigMap").data["alerts.yml"];

const card = (metric, more = "") => `DCGM_FI_DEV_${metric}{instance="gpu1",UUID="GPU-a"${more}}`;
const CLIENTS = 'apiserver_client_certificate_expiration_seconds_bucket{le="604800.0"}';
const ISSUED = 'certmanager_certificate_expiration_timestamp_seconds{namespace="a",name="b"}';
const PEERS = Object.fromEntries(["a", "b", "c"].map((id) => [`etcd_network_known_peers{Remote="${id}"}`, "1x99"]));
const active = (id) => `etcd_network_active_peers{Remote="${id}"}`;

// A sample a minute, from 1970 on. Each is judged after thirty.
test.each([
  ["a card that reports", { [card("GPU_TEMP")]: "30x30" }, undefined],
  [
    "a card that a pod has taken",
    { [card("GPU_TEMP")]: "30x9 stale", [card("GPU_TEMP", ',pod="p"')]: "_x10 30x20" },
    undefined,
  ],
  ["a card that has gone", { [card("GPU_TEMP")]: "30x9 stale" }, "GpuLost"],
  ["a program's error", { [card("XID_ERRORS")]: "31x30" }, undefined],
  ["a card's error", { [card("XID_ERRORS")]: "79x30" }, "GpuFault"],
  ["three members", { ...PEERS, [active("b")]: "1x30", [active("c")]: "1x30" }, undefined],
  ["a member that has never answered", { ...PEERS, [active("b")]: "1x30" }, "EtcdMemberDown"],
  ["a certificate with eight days", { [ISSUED]: `${8 * 86400}x30`, [CLIENTS]: "5x30" }, undefined],
  ["one with six", { [ISSUED]: `${6 * 86400}x30` }, "CertificateExpiring"],
  ["a client with less than a week", { [CLIENTS]: "0+1x30" }, "CertificateExpiring"],
  ["a backup of twelve hours ago", { gpuplane_backup_timestamp_seconds: `${-12 * 3600}x30` }, undefined],
  ["one of fourteen", { gpuplane_backup_timestamp_seconds: `${-14 * 3600}x30` }, "BackupStale"],
])("%s: %j fires %s", async (_, series, alert) => {
  const folder = mkdtempSync(join(tmpdir(), "gpuplane-alerts-"));
  const firing = {
    expr: 'count by (alertname) (ALERTS{alertstate="firing"})',
    eval_time: "30m",
    exp_samples: alert ? [{ labels: `{alertname="${alert}"}`, value: 1 }] : [],
  };
  const input_series = Object.entries(series).map(([name, values]) => ({ series: name, values }));
  writeFileSync(join(folder, "alerts.yml"), RULES);
  writeFileSync(
    join(folder, "test.yml"),
    stringify({ rule_files: ["alerts.yml"], tests: [{ interval: "1m", input_series, promql_expr_test: [firing] }] }),
  );
  const promtool = join(await prometheusPrograms(), "promtool");
  const { stdout, stderr } = spawnSync(promtool, ["test", "rules", "test.yml"], { cwd: folder, encoding: "utf8" });
  rmSync(folder, { recursive: true });
  expect(stdout + stderr).toContain("SUCCESS");
});

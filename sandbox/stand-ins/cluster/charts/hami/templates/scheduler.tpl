{{- with .Values.scheduler }}
{{- $labels := include "hami.labels" (list $ "hami-scheduler") | fromJson }}
{{- $replicas := ternary (int .replicas) 1 .leaderElect }}
{{- include "account" (dict "root" $ "name" "hami-scheduler") }}
---
# The real kube-scheduler under HAMi's name. The extender only knows HAMi's nodes, and counts no memory or cores.
apiVersion: v1
kind: ConfigMap
metadata:
  name: hami-scheduler
  namespace: {{ $.Release.Namespace }}
data:
  config.yaml: |
    apiVersion: kubescheduler.config.k8s.io/v1
    kind: KubeSchedulerConfiguration
    leaderElection:
      leaderElect: {{ gt $replicas 1 }}
      resourceName: {{ $.Values.schedulerName }}
      resourceNamespace: {{ $.Release.Namespace }}
    profiles:
      - schedulerName: {{ $.Values.schedulerName }}
        pluginConfig:
          - name: NodeResourcesFit
            args:
              ignoredResources: [nvidia.com/gpumem, nvidia.com/gpumem-percentage, nvidia.com/gpucores, nvidia.com/priority]
    extenders:
      - urlPrefix: http://127.0.0.1:8082
        filterVerb: filter
        httpTimeout: 30s
        managedResources: [{ name: {{ $.Values.resourceName }} }]
---
apiVersion: apps/v1
kind: Deployment
{{ include "workload" (dict "root" $ "name" "hami-scheduler" "labels" $labels "podLabels" (dict "hami.io/webhook" "ignore") "podAnnotations" .podAnnotations "spec" (dict "replicas" $replicas)) }}
    spec:
      serviceAccountName: hami-scheduler
      priorityClassName: system-node-critical
      {{- include "placement" (pick . "nodeSelector" "tolerations") | indent 6 }}
      containers:
        - name: kube-scheduler
          image: {{ include "hami.image" (list .kubeScheduler.image $.Capabilities.KubeVersion.Version) }}
          command: [kube-scheduler, --config=/config/config.yaml, --secure-port=0]
          volumeMounts:
            - { name: config, mountPath: /config }
        {{- if .admissionWebhook.enabled }}
        - name: vgpu-scheduler-extender
          image: {{ include "hami.image" (list .extender.image $.Values.global.imageTag) }}
          command: [stand-in, hami-webhook]
          env:
            - { name: SCHEDULER_NAME, value: {{ $.Values.schedulerName | quote }} }
            - { name: RUNTIME_CLASS_NAME, value: {{ $.Values.devicePlugin.runtimeClassName | quote }} }
          {{- include "probe" (dict "port" 8081) | nindent 10 }}
          volumeMounts:
            - { name: tls, mountPath: /tls }
        {{- end }}
      volumes:
        - { name: config, configMap: { name: hami-scheduler } }
        - { name: tls, secret: { secretName: hami-scheduler-tls, optional: {{ not .admissionWebhook.enabled }} } }
---
apiVersion: v1
kind: Service
metadata:
  name: hami-scheduler
  namespace: {{ $.Release.Namespace }}
spec:
  type: {{ .service.type }}
  selector: {{ toJson $labels }}
  ports: [{ name: http, port: {{ .service.httpPort }}, targetPort: 10250 }]
{{- end }}

# A web server behind the shared Gateway. Its page names the pod that served it.
apiVersion: v1
kind: Namespace
metadata: { name: demo }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: web, namespace: demo }
spec:
  selector:
    matchLabels: { app: web }
  template:
    metadata:
      labels: { app: web }
    spec:
      terminationGracePeriodSeconds: 1
      containers:
        - name: httpd
          image: docker.io/library/busybox:latest
          command: [sh, -c, 'echo "Hello from pod $(hostname)" >/tmp/index.html && exec httpd -f -p 8080 -h /tmp']
          readinessProbe:
            httpGet: { port: 8080 }
            periodSeconds: 2
---
apiVersion: v1
kind: Service
metadata: { name: web, namespace: demo }
spec:
  selector: { app: web }
  ports: [{ port: 80, targetPort: 8080 }]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: { name: web, namespace: demo }
spec:
  parentRefs: [{ name: shared-gateway, namespace: gateway-system }]
  hostnames: [demo.apps.test]
  rules:
    - backendRefs: [{ name: web, port: 80 }]

# Two workers on EKS. Set the role, the image, the config and Temporal's address. See docs/aws.md.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: daybook
  annotations:
    eks.amazonaws.com/role-arn: arn:aws:iam::111122223333:role/daybook-compact
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: daybook
data:
  daybook.yaml: |
    engine: athena # With local, the workers do the parsing: request whole cores and 2Gi below.
    region: eu-west-1
    warehouse: s3://my-lake/daybook
    datasets:
      access:
        source: s3://my-logs/s3
        format: s3access
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: daybook-worker
spec:
  replicas: 2 # Any number is safe: a day's state file is its lock.
  selector:
    matchLabels: {app: daybook-worker}
  template:
    metadata:
      labels: {app: daybook-worker}
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "9464"
    spec:
      serviceAccountName: daybook
      terminationGracePeriodSeconds: 30 # Running activities get 20 seconds.
      securityContext:
        runAsNonRoot: true
        fsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: worker
          image: registry.example.com/daybook-worker:TAG
          # The kubelet and Prometheus cannot reach the default, which is loopback. The port has no authentication.
          args: [--listen, ":9464"]
          env:
            - {name: TEMPORAL_ADDRESS, value: "temporal-frontend.temporal:7233"}
            - {name: TEMPORAL_NAMESPACE, value: default}
            - name: TEMPORAL_API_KEY
              valueFrom:
                secretKeyRef: {name: temporal, key: api-key, optional: true}
          ports:
            - {name: metrics, containerPort: 9464}
          readinessProbe:
            httpGet: {path: /healthz, port: metrics}
            timeoutSeconds: 5
          # Not /healthz: a restart does not cure an outage of Temporal.
          livenessProbe:
            tcpSocket: {port: metrics}
            initialDelaySeconds: 30
          resources:
            requests: {cpu: 100m, memory: 512Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: config, mountPath: /etc/daybook, readOnly: true}
      volumes:
        - name: config
          configMap: {name: daybook}

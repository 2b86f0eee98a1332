# Two replicas on a PostgreSQL of your own. docs/deploying.md says how to make the Secret.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: mergebot
spec:
  replicas: 2
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels: {app.kubernetes.io/name: mergebot}
  template:
    metadata:
      labels: {app.kubernetes.io/name: mergebot}
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "8080"
        prometheus.io/path: /metrics
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false # they would set variables that look like the server's own
      terminationGracePeriodSeconds: 35 # the pause below, and 20 seconds for running jobs
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: mergebot}
      containers:
        - name: mergebot
          image: registry.example.com/mergebot:VERSION
          env:
            - {name: MERGEBOT_OWNERS, value: YOUR-ORGANISATION}
            - {name: MERGEBOT_APP_ID, value: YOUR-CLIENT-ID}
            - {name: MERGEBOT_APP_KEY_FILE, value: /etc/mergebot/secrets/app-key}
            - {name: MERGEBOT_WEBHOOK_SECRET_FILE, value: /etc/mergebot/secrets/webhook-secret}
            - {name: MERGEBOT_STORE_FILE, value: /etc/mergebot/secrets/store-url}
          ports:
            - {name: http, containerPort: 8080}
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
            timeoutSeconds: 5
          lifecycle:
            # The server stops listening at SIGTERM, and the ingress takes a moment to stop sending.
            preStop:
              sleep: {seconds: 5}
          resources:
            requests: {cpu: 250m, memory: 256Mi, ephemeral-storage: 30Gi}
            limits: {memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: secrets, mountPath: /etc/mergebot/secrets, readOnly: true}
            - {name: mirrors, mountPath: /var/cache/mergebot}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: secrets
          secret: {secretName: mergebot, defaultMode: 0440}
        - name: mirrors
          emptyDir: {sizeLimit: 30Gi}
        - name: tmp
          emptyDir: {}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: mergebot
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: mergebot}

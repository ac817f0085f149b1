# The hub: one store and one dashboard for every sidecar that publishes to Redis. See docs/fleet.md.
#   kubectl create secret generic a2a-debugger-redis --from-literal=url=rediss://:PASSWORD@HOST:6379
# It has no Service. Reach its dashboard by port-forward, as with a sidecar.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: a2a-debugger-hub
spec:
  # One process writes the database, so the old pod goes before the new one starts.
  replicas: 1
  strategy:
    type: Recreate
  selector:
    matchLabels:
      app: a2a-debugger-hub
  template:
    metadata:
      labels:
        app: a2a-debugger-hub
    spec:
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: { type: RuntimeDefault }
        fsGroup: 1000
        # Otherwise each start would open the database and the token to the group.
        fsGroupChangePolicy: OnRootMismatch
      containers:
        - name: a2a-debugger
          image: registry.example/a2a-debugger:0.1.0
          # It stores every record, but the sidecars' logs already have them all.
          args: [hub, --health, '0.0.0.0:15081', --filter, 'has:findings']
          env:
            # The same as --redis URL, but the password stays out of the process list.
            - name: A2A_DEBUGGER_REDIS
              valueFrom:
                secretKeyRef: { name: a2a-debugger-redis, key: url }
          ports:
            - name: a2a-health
              containerPort: 15081
          readinessProbe:
            httpGet: { path: /readyz, port: 15081 }
            timeoutSeconds: 5
          livenessProbe:
            httpGet: { path: /healthz, port: 15081 }
            timeoutSeconds: 5
            failureThreshold: 6
          resources:
            requests: { cpu: 500m, memory: 320Mi }
            limits: { cpu: '2', memory: 1Gi }
          securityContext:
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
          volumeMounts:
            - name: data
              mountPath: /data
      volumes:
        - name: data
          persistentVolumeClaim:
            claimName: a2a-debugger-hub
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: a2a-debugger-hub
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests:
      storage: 2Gi

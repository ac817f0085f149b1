# An agent on port 9000 with the debugger as a native sidecar (Kubernetes 1.29 or later).
# Put in your two images, and create the Secret as docs/kubernetes.md shows.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: inventory
spec:
  selector:
    matchLabels:
      app: inventory
  template:
    metadata:
      labels:
        app: inventory
    spec:
      initContainers:
        - name: a2a-debugger
          image: registry.example/a2a-debugger:0.1.0
          # This makes it a sidecar: it starts before the agent and stops after it.
          restartPolicy: Always
          args: [tap, '0.0.0.0:15080=localhost:9000', --health, '0.0.0.0:15081']
          env:
            - name: POD_NAME
              valueFrom:
                fieldRef:
                  fieldPath: metadata.name
            # Leave out this variable and the keys volume if the agent speaks only official A2A.
            - name: A2A_DEBUGGER_KEYS
              value: /etc/a2a-debugger/keys.yaml
          ports:
            - name: a2a-tap
              containerPort: 15080
            - name: a2a-health
              containerPort: 15081
          # None of the probes depends on the agent or on the disk.
          startupProbe:
            httpGet: { path: /readyz, port: 15081 }
            periodSeconds: 1
            failureThreshold: 60
          readinessProbe:
            httpGet: { path: /readyz, port: 15081 }
            timeoutSeconds: 5
          livenessProbe:
            httpGet: { path: /healthz, port: 15081 }
            timeoutSeconds: 5
            failureThreshold: 6
          # One core relays and one decodes. Under a lower limit, decoding would get the agent's calls throttled.
          resources:
            requests: { cpu: 100m, memory: 192Mi, ephemeral-storage: 1200Mi }
            limits: { cpu: '2', memory: 1Gi }
          securityContext:
            runAsNonRoot: true
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
            seccompProfile: { type: RuntimeDefault }
          volumeMounts:
            - name: a2a-debugger-data
              mountPath: /data
            - name: a2a-debugger-keys
              mountPath: /etc/a2a-debugger
              readOnly: true
      containers:
        - name: agent
          image: registry.example/inventory:1.0.0
          ports:
            - containerPort: 9000
          # The tap is ready before the agent is, so this probe is what keeps callers away until then.
          readinessProbe:
            tcpSocket: { port: 9000 }
          securityContext:
            runAsNonRoot: true
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
            seccompProfile: { type: RuntimeDefault }
      volumes:
        # No sizeLimit, as passing one evicts the agent too. The store trims itself.
        - name: a2a-debugger-data
          emptyDir: {}
        - name: a2a-debugger-keys
          secret:
            secretName: a2a-debugger-keys
---
apiVersion: v1
kind: Service
metadata:
  name: inventory
spec:
  selector:
    app: inventory
  ports:
    - port: 80
      # The tap's port, in place of the agent's.
      targetPort: 15080

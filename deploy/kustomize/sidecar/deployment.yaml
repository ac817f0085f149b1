# The sidecar of deploy/sidecar.yaml, whose comments give the reasons.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: any
spec:
  template:
    spec:
      initContainers:
        - name: a2a-debugger
          image: a2a-debugger
          restartPolicy: Always
          args: [tap, '0.0.0.0:15080=localhost:$(AGENT_PORT)', --health, '0.0.0.0:15081']
          env:
            - name: POD_NAME
              valueFrom:
                fieldRef:
                  fieldPath: metadata.name
            - name: AGENT_PORT
              valueFrom:
                fieldRef:
                  fieldPath: metadata.annotations['a2a-debugger/agent-port']
          ports:
            - name: a2a-tap
              containerPort: 15080
            - name: a2a-health
              containerPort: 15081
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
      volumes:
        - name: a2a-debugger-data
          emptyDir: {}

# Stands for the manifests that you already have. The three marked lines are all that they gain.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: orders
  labels:
    a2a-debugger: enabled # added
spec:
  selector:
    matchLabels:
      app: orders
  template:
    metadata:
      labels:
        app: orders
      annotations:
        a2a-debugger/agent-port: '9000' # added
    spec:
      containers:
        - name: agent
          image: registry.example/orders:1.0.0
          readinessProbe:
            tcpSocket: { port: 9000 }
          securityContext:
            runAsNonRoot: true
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
            seccompProfile: { type: RuntimeDefault }
---
apiVersion: v1
kind: Service
metadata:
  name: orders
  labels:
    a2a-debugger: enabled # added
spec:
  selector:
    app: orders
  ports:
    - port: 80
      targetPort: 9000

# Adds the debugger to each Deployment labelled a2a-debugger=enabled, and points the first port of each Service
# with that label at it. The pod template names the agent's port in the annotation a2a-debugger/agent-port.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target: { kind: Deployment, labelSelector: a2a-debugger=enabled }
    path: deployment.yaml
  - target: { kind: Service, labelSelector: a2a-debugger=enabled }
    patch: |-
      - { op: add, path: /spec/ports/0/targetPort, value: 15080 }

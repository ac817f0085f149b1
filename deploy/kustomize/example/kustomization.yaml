apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - agent.yaml
components:
  - ../sidecar
  - ../keys
images:
  - name: a2a-debugger
    newName: registry.example/a2a-debugger
    newTag: 0.1.0

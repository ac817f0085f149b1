# Gives the sidecar the keyring in the Secret a2a-debugger-keys. List it after the sidecar component.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target: { kind: Deployment, labelSelector: a2a-debugger=enabled }
    patch: |-
      apiVersion: apps/v1
      kind: Deployment
      metadata:
        name: any
      spec:
        template:
          spec:
            initContainers:
              - name: a2a-debugger
                env:
                  - name: A2A_DEBUGGER_KEYS
                    value: /etc/a2a-debugger/keys.yaml
                volumeMounts:
                  - name: a2a-debugger-keys
                    mountPath: /etc/a2a-debugger
                    readOnly: true
            volumes:
              - name: a2a-debugger-keys
                secret:
                  secretName: a2a-debugger-keys

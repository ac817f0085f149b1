#!/usr/bin/env bash
# Has a real Kubernetes API server accept the manifests, under strict validation and the "restricted" Pod Security
# level. The server is a throwaway on loopback with no node, so nothing is run and no cluster of yours is touched.
#
#   micromamba create -y -p /tmp/kube -c conda-forge kubernetes-server kubernetes-client etcd docker-compose
#   PATH=/tmp/kube/bin:$PATH deploy/check-cluster.sh
set -euo pipefail
cd "$(dirname "$0")"

fail() {
  echo "$1" >&2
  exit 1
}

for program in etcd kube-apiserver kubectl docker-compose openssl jq node; do
  command -v "$program" >/dev/null || fail "$program is not on PATH. The top of $0 says how to get it."
done

scratch=$(mktemp -d)
servers=()
clean_up() {
  for pid in "${servers[@]}"; do kill -KILL "$pid" || true; done 2>/dev/null
  wait 2>/dev/null
  rm -rf "$scratch"
}
trap clean_up EXIT

free_port() {
  node -e 'net.createServer().listen(0, "127.0.0.1", function () { console.log(String(this.address().port)); this.close() })'
}

etcd_url=http://127.0.0.1:$(free_port)
etcd --data-dir "$scratch/etcd" --listen-client-urls "$etcd_url" --advertise-client-urls "$etcd_url" \
  --listen-peer-urls "http://127.0.0.1:$(free_port)" >"$scratch/etcd.log" 2>&1 &
servers+=($!)

api_port=$(free_port)
token=$(openssl rand -hex 16)
echo "$token,check,check,system:masters" >"$scratch/tokens.csv"
openssl genrsa -out "$scratch/accounts.key" 2048 2>/dev/null
kube-apiserver --etcd-servers "$etcd_url" --cert-dir "$scratch" --token-auth-file "$scratch/tokens.csv" \
  --bind-address 127.0.0.1 --secure-port "$api_port" --advertise-address 127.0.0.1 --endpoint-reconciler-type none \
  --authorization-mode RBAC --service-cluster-ip-range 10.0.0.0/24 --service-account-issuer https://check.invalid \
  --service-account-key-file "$scratch/accounts.key" --service-account-signing-key-file "$scratch/accounts.key" \
  >"$scratch/api.log" 2>&1 &
servers+=($!)

kube() {
  kubectl --kubeconfig /dev/null --cache-dir "$scratch/cache" --server "https://127.0.0.1:$api_port" --token "$token" \
    --certificate-authority "$scratch/apiserver.crt" --namespace check --warnings-as-errors "$@"
}

until kube get --raw /readyz >/dev/null 2>&1; do
  ((SECONDS < 180)) || fail "The API server did not start: $(tail -n 5 "$scratch/api.log")"
  sleep 1
done
kube version

kube create namespace check
kube label namespace check pod-security.kubernetes.io/{enforce,warn}=restricted
kube create serviceaccount default
kube apply --validate=strict -f sidecar.yaml -f hub.yaml
kube apply --validate=strict -k kustomize/example

# Pod Security is enforced on pods, and no controller runs here to make them.
kube get deployments -o json |
  jq '.items[] | {apiVersion: "v1", kind: "Pod", metadata: (.spec.template.metadata + {name: .metadata.name}), spec: .spec.template.spec}' |
  kube create --validate=strict -f -

sidecar_of() {
  kube get pod "$1" -o json | jq -S '.spec.initContainers[0]
    | .args |= map(sub("\\$\\(AGENT_PORT\\)"; "9000"))
    | .env |= (map(select(.name != "AGENT_PORT")) | sort_by(.name))
    | .volumeMounts |= (map(select(.name | startswith("a2a-"))) | sort_by(.name))'
}
sidecar_of inventory >"$scratch/manifest.json"
sidecar_of orders | diff "$scratch/manifest.json" - || fail 'The components and sidecar.yaml give different sidecars.'
[[ $(kube get service orders -o 'jsonpath={.spec.ports[0].targetPort}') == 15080 ]] || fail 'The Service skips the tap.'

# A server that accepted anything would prove nothing.
for damage in 's/readOnlyRootFilesystem/readOnlyRoot/' '/restartPolicy/d' 's/Escalation: false/Escalation: true/'; do
  if sed "$damage; s/inventory/damaged/" sidecar.yaml | kube create --validate=strict --dry-run=server -f - &>/dev/null; then
    fail "A manifest damaged with $damage was accepted."
  fi
done

kube label namespace check pod-security.kubernetes.io/{enforce,warn}=privileged --overwrite
kube debug orders --container sniff --image registry.example/a2a-debugger:0.1.0 \
  --profile general --custom debug-profile.json -- a2a-debugger sniff 9000
kube get pod orders -o json |
  jq -e '.spec.ephemeralContainers[0].securityContext | .runAsUser == 0 and any(.capabilities.add[]; . == "NET_RAW")' \
    >/dev/null || fail 'The debug container may not capture packets.'

docker-compose -f compose.yaml config --quiet
echo 'The manifests, the components and the Compose file are accepted.'

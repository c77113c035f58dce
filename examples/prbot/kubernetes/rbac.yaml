# All that `--sandbox kubernetes` needs. Apply it to a namespace that holds nothing but runs:
# whoever may create and enter pods can read all of that namespace's secrets.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: nomarmy
rules:
  - apiGroups: [""]
    resources: [pods]
    verbs: [create, get, list, watch, delete]
  - apiGroups: [""]
    resources: [pods/exec]
    verbs: [get, create] # A WebSocket starts with GET. Newer servers also ask for create.
  - apiGroups: [networking.k8s.io]
    resources: [networkpolicies]
    verbs: [list]
  # The last two serve only services that come from an image.
  - apiGroups: [""]
    resources: [pods/ephemeralcontainers]
    verbs: [patch]
  - apiGroups: [""]
    resources: [pods/log]
    verbs: [get]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: nomarmy-offline
spec:
  podSelector:
    matchLabels:
      nomarmy.dev/role: run
  policyTypes: [Ingress, Egress]

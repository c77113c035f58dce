# The example bot, with its runs in a namespace of their own. docs/kubernetes.md has the steps.
apiVersion: v1
kind: Namespace
metadata:
  name: nomarmy
  labels:
    pod-security.kubernetes.io/enforce: restricted
---
apiVersion: v1
kind: Namespace
metadata:
  name: nomarmy-runs
  labels:
    # Where the network plugin enforces no NetworkPolicy, this has to be "privileged".
    pod-security.kubernetes.io/enforce: restricted
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: prbot
  namespace: nomarmy
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: prbot
  namespace: nomarmy-runs
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: nomarmy}
subjects:
  - {kind: ServiceAccount, name: prbot, namespace: nomarmy}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: prbot
  namespace: nomarmy
data:
  kubernetes.yml: |
    namespace: nomarmy-runs
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: prbot
  namespace: nomarmy
spec:
  replicas: 2
  selector:
    matchLabels: {app: prbot}
  template:
    metadata:
      labels: {app: prbot}
    spec:
      serviceAccountName: prbot
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: prbot
          image: registry.example.com/prbot:1 # Yours, from ../Dockerfile.
          env:
            - {name: SANDBOX, value: kubernetes}
            - {name: NOMARMY_CONFIG_DIR, value: /etc/nomarmy}
            - {name: GITHUB_APP_KEY_FILE, value: /etc/github/key.pem}
            - name: GITHUB_APP_ID
              valueFrom:
                secretKeyRef: {name: github, key: app-id}
            - name: GITHUB_WEBHOOK_SECRET
              valueFrom:
                secretKeyRef: {name: github, key: webhook-secret}
          ports:
            - containerPort: 8080
          readinessProbe:
            tcpSocket: {port: 8080}
          resources:
            requests: {cpu: 500m, memory: 512Mi}
            limits: {memory: 4Gi}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: home, mountPath: /home/bot}
            - {name: settings, mountPath: /etc/nomarmy, readOnly: true}
            - {name: github, mountPath: /etc/github, readOnly: true}
      volumes:
        - name: home # Clones and prepared environments.
          emptyDir: {}
        - name: settings
          configMap: {name: prbot}
        - name: github
          secret: {secretName: github}
---
apiVersion: v1
kind: Service
metadata:
  name: prbot
  namespace: nomarmy
spec:
  selector: {app: prbot}
  ports:
    - {port: 80, targetPort: 8080}

package kubernetes

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/nomarmy/nomarmy/sandbox"
	"github.com/nomarmy/nomarmy/sandbox/internal/netenv"
	"github.com/nomarmy/nomarmy/sandbox/internal/remote"
)

const (
	// roleLabel is on every pod of ours.
	roleLabel            = "nomarmy.dev/role"
	runRole, witnessRole = "run", "witness"
	// startByAnnotation says when a pod's owner stops waiting for it to start.
	startByAnnotation = "nomarmy.dev/start-by"

	// runContainer runs the commands. keeperContainer, which they can neither signal nor
	// inspect, runs the relay and writes the folders that they may only read.
	runContainer, keeperContainer = "run", "keeper"
	sandboxUID, keeperUID         = 10001, 65534

	hostName = "sandbox"
	// stateDir is in memory.
	stateDir   = "/run/nomarmy"
	secretsDir = stateDir + "/nomarmy-secrets"

	// serviceVariables are set in every container, whatever enableServiceLinks says.
	serviceVariables = "KUBERNETES_SERVICE_HOST KUBERNETES_SERVICE_PORT KUBERNETES_SERVICE_PORT_HTTPS KUBERNETES_PORT " +
		"KUBERNETES_PORT_443_TCP KUBERNETES_PORT_443_TCP_PROTO KUBERNETES_PORT_443_TCP_PORT KUBERNETES_PORT_443_TCP_ADDR"
)

// The keeper ends the pod once a whole lease has passed without a beat. Kubernetes would expand "$(" in a command.
const (
	beat   = ": >" + stateDir + "/beat"
	keeper = `while sleep "$0" && rm ` + stateDir + `/beat 2>/dev/null; do :; done; : >` + stateDir + "/ended"
	idler  = "until [ -e " + stateDir + "/ended ]; do sleep 5; done"
)

// takeDown clears the flags of every interface but the loopback, with SIOCSIFFLAGS.
const takeDown = `use Socket; socket my $s, AF_INET, SOCK_DGRAM, 0 or die $!; open my $all, "<", "/proc/net/dev" or die $!;
while (<$all>) { /^\s*([^\s:]+):/ && $1 ne "lo" or next; my $request = pack "a16 x24", $1; ioctl $s, 0x8914, $request or die $! }`

// A shape is what a pod cannot change once it has started.
type shape struct {
	role      string
	isolation isolation
	// fitted is true where the image has a WorkDir of its own, which then shares a mount with /tmp.
	fitted bool
	// fetching lets commands write ToolsDir.
	fetching bool
	// hosts are further names of the loopback, separated by spaces.
	hosts string
}

type metadata struct {
	Name              string            `json:"name"`
	Labels            map[string]string `json:"labels,omitempty"`
	Annotations       map[string]string `json:"annotations,omitempty"`
	ResourceVersion   string            `json:"resourceVersion,omitempty"`
	DeletionTimestamp string            `json:"deletionTimestamp,omitempty"`
}

type manifest struct {
	Metadata metadata `json:"metadata"`
	Spec     podSpec  `json:"spec"`
}

type podSpec struct {
	Containers     []container       `json:"containers"`
	InitContainers []container       `json:"initContainers,omitempty"`
	Volumes        []json.RawMessage `json:"volumes"`
	Hostname       string            `json:"hostname"`
	NodeSelector   map[string]string `json:"nodeSelector,omitempty"`
	RuntimeClass   string            `json:"runtimeClassName,omitempty"`
	RestartPolicy  string            `json:"restartPolicy"`
	Deadline       int               `json:"activeDeadlineSeconds"`
	Grace          int               `json:"terminationGracePeriodSeconds"`
	Token          bool              `json:"automountServiceAccountToken"`
	ServiceLinks   bool              `json:"enableServiceLinks"`
	DNSPolicy      string            `json:"dnsPolicy"`
	DNS            json.RawMessage   `json:"dnsConfig"`
	Security       json.RawMessage   `json:"securityContext"`
}

type container struct {
	Name       string          `json:"name"`
	Image      string          `json:"image"`
	Command    []string        `json:"command,omitempty"`
	Args       []string        `json:"args,omitempty"`
	WorkingDir string          `json:"workingDir,omitempty"`
	Env        []variable      `json:"env,omitempty"`
	Mounts     []mount         `json:"volumeMounts,omitempty"`
	Resources  resources       `json:"resources,omitzero"`
	Security   json.RawMessage `json:"securityContext"`
}

type variable struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

type mount struct {
	Volume   string `json:"name"`
	Path     string `json:"mountPath"`
	SubPath  string `json:"subPath,omitempty"`
	ReadOnly bool   `json:"readOnly,omitempty"`
}

type resources struct {
	Requests map[string]string `json:"requests"`
	Limits   map[string]string `json:"limits"`
}

// restricted meets the Pod Security level of that name.
func restricted(uid, gid int) json.RawMessage {
	return fmt.Appendf(nil, `{"runAsUser": %d, "runAsGroup": %d, "runAsNonRoot": true,
		"allowPrivilegeEscalation": false, "capabilities": {"drop": ["ALL"]}}`, uid, gid)
}

func blankServiceVariables() (env []variable) {
	for name := range strings.FieldsSeq(serviceVariables) {
		env = append(env, variable{Name: name})
	}
	return env
}

func (b *Backend) manifest(pod string, s shape) manifest {
	settings := b.options.Settings
	commands, small := b.resources()
	run := container{
		Name: runContainer, Image: settings.Image, Command: []string{"/bin/sh", "-c", idler}, WorkingDir: "/",
		Env: blankServiceVariables(), Resources: commands, Security: restricted(sandboxUID, sandboxUID),
	}
	keep := run
	keep.Name, keep.Resources, keep.Security = keeperContainer, small, restricted(keeperUID, keeperUID)
	keep.Command = []string{"/bin/sh", "-c", keeper, strconv.Itoa(int(b.options.Lease.Seconds()))}
	if s.role == witnessRole {
		run.Command = []string{"/bin/sh", "-c", `perl -e "$0" & ` + idler, listen}
	}
	m := manifest{
		Metadata: metadata{Name: pod, Labels: map[string]string{roleLabel: s.role}, Annotations: map[string]string{
			startByAnnotation: time.Now().Add(b.startTimeout()).UTC().Format(time.RFC3339),
			// A mesh's sidecar would be a way out.
			"sidecar.istio.io/inject": "false", "linkerd.io/inject": "disabled",
		}},
		Spec: podSpec{
			Hostname: hostName, NodeSelector: settings.NodeSelector, RuntimeClass: settings.RuntimeClass,
			RestartPolicy: "Never", Deadline: settings.DeadlineMinutes * 60,
			DNSPolicy: "None", DNS: json.RawMessage(`{"nameservers": ["127.0.0.1"]}`),
			Security: json.RawMessage(`{"seccompProfile": {"type": "RuntimeDefault"},
				"sysctls": [{"name": "net.ipv4.ip_unprivileged_port_start", "value": "0"}]}`),
		},
	}
	if s.isolation == byInterface {
		m.Spec.InitContainers = []container{{
			Name: "offline", Image: settings.Image, Command: []string{"perl", "-e", takeDown}, Resources: small,
			Security: json.RawMessage(`{"runAsUser": 0, "allowPrivilegeEscalation": false, "capabilities": {"drop": ["ALL"], "add": ["NET_ADMIN"]}}`),
		}}
	}
	run.Mounts, keep.Mounts = m.addFolders(s)
	run.Mounts = append(run.Mounts, m.addFiles(s)...)
	m.Spec.Containers = []container{run, keep}
	return m
}

// resources returns those of the commands' container and of our own.
func (b *Backend) resources() (commands, small resources) {
	wanted := b.options.Settings.Resources
	commands.Limits = remote.Merge(map[string]string{"memory": "8Gi", "ephemeral-storage": "16Gi"}, wanted.Limits)
	commands.Requests = map[string]string{"cpu": "500m", "memory": "1Gi", "ephemeral-storage": "1Gi"}
	for name := range wanted.Limits {
		delete(commands.Requests, name) // A default might exceed the limit. Kubernetes then requests the limit itself.
	}
	commands.Requests = remote.Merge(commands.Requests, wanted.Requests)
	// A quota refuses a container that leaves out what it counts.
	small.Requests = map[string]string{"cpu": "5m", "memory": "16Mi", "ephemeral-storage": "1Mi"}
	small.Limits = map[string]string{"cpu": "1", "memory": "256Mi", "ephemeral-storage": "64Mi"}
	return commands, small
}

// addFolders adds the volumes, and returns the mounts of the two containers.
func (m *manifest) addFolders(s shape) (run, keep []mount) {
	add := func(path, source string) mount {
		name := strings.ReplaceAll(path[1:], "/", "-")
		m.Spec.Volumes = append(m.Spec.Volumes, fmt.Appendf(nil, `{"name": %q, "emptyDir": {%s}}`, name, source))
		return mount{Volume: name, Path: path}
	}
	memory := fmt.Sprintf(`"medium": "Memory", "sizeLimit": "%dMi"`, sandbox.Limits{}.WithDefaults().ShmMB)
	keep = []mount{add(stateDir, memory), add(netenv.Dir, memory), add(sandbox.ToolsDir, "")}
	for _, shared := range keep {
		shared.ReadOnly = !s.fetching || shared.Path != sandbox.ToolsDir
		run = append(run, shared)
	}
	run = append(run, add("/dev/shm", memory), add(sandbox.DepsDir, ""), add(sandbox.CacheDir, ""), add(sandbox.HomeDir, ""))
	if !s.fitted {
		run = append(run, add(sandbox.WorkDir, ""))
	}
	return run, keep
}

// addFiles lays files over the image's /etc. They come from annotations, so they need no object of their own.
func (m *manifest) addFiles(s shape) (mounts []mount) {
	var items []string
	add := func(file, content string) {
		m.Metadata.Annotations["nomarmy.dev/"+file] = content
		items = append(items, fmt.Sprintf(`{"path": %q, "fieldRef": {"fieldPath": "metadata.annotations['nomarmy.dev/%[1]s']"}}`, file))
		mounts = append(mounts, mount{Volume: "etc", Path: "/etc/" + file, SubPath: file, ReadOnly: true})
	}
	add("hosts", "127.0.0.1 localhost\n::1 localhost\n127.0.0.1 "+hostName+" "+s.hosts+"\n")
	add("passwd", "root:x:0:0::/root:/bin/sh\nnobody:x:"+remote.KeeperUser+"::/:/bin/false\n"+
		"sandbox:x:"+remote.SandboxUser+"::"+sandbox.HomeDir+":/bin/sh\n")
	add("group", "root:x:0:\nnogroup:x:65534:\nsandbox:x:"+remote.SandboxID+":\n")
	if !s.fitted { // A volume belongs to root.
		add("gitconfig", "[safe]\n\tdirectory = "+sandbox.WorkDir+"\n")
	}
	m.Spec.Volumes = append(m.Spec.Volumes, fmt.Appendf(nil, `{"name": "etc", "downwardAPI": {"items": [%s]}}`, strings.Join(items, ",")))
	return mounts
}

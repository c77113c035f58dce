package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/alecthomas/kong"

	"github.com/nomarmy/nomarmy"
	"github.com/nomarmy/nomarmy/config"
	"github.com/nomarmy/nomarmy/internal/text/plain"
	"github.com/nomarmy/nomarmy/sandbox/kubernetes"
)

// sandboxKubernetes is the command's own choice, so that the library's users link no Kubernetes client.
const sandboxKubernetes nomarmy.SandboxChoice = "kubernetes"

// onCluster runs a verb whose sandboxes are pods, and deletes those that are left.
func (c *common) onCluster(command *kong.Context) error {
	var settings config.Kubernetes
	if dir, err := config.Dir(); err == nil { // Without a home folder, the defaults apply.
		if settings, err = config.LoadKubernetes(dir); err != nil {
			return err
		}
	}
	settings.Image = cmp.Or(os.Getenv("NOMARMY_BASE_IMAGE"), settings.Image)
	c.cluster = kubernetes.New(kubernetes.Options{Settings: settings, Progress: c.options().Progress})
	defer func() {
		// The verdict stands, and the pods end by themselves.
		if err := c.cluster.Close(); err != nil {
			fmt.Fprintln(os.Stderr, "nomarmy:", plain.Text(err.Error()))
		}
	}()
	return command.Run(c)
}

// diagnoseCluster puts the cluster in the place of this machine's sandboxes.
func (c *common) diagnoseCluster(ctx context.Context, all []nomarmy.Diagnosis) []nomarmy.Diagnosis {
	all = slices.DeleteFunc(all, func(d nomarmy.Diagnosis) bool {
		return slices.Contains([]string{"local sandbox", "container engine", "toolchains"}, d.Name)
	})
	found, err := c.cluster.Probe(ctx)
	if err != nil {
		found = err.Error()
	}
	return append(all, nomarmy.Diagnosis{Name: "cluster", OK: err == nil, Detail: found})
}

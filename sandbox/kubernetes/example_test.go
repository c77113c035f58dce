package kubernetes_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"strings"

	"github.com/nomarmy/nomarmy"
	"github.com/nomarmy/nomarmy/config"
	"github.com/nomarmy/nomarmy/sandbox"
	"github.com/nomarmy/nomarmy/sandbox/kubernetes"
	"github.com/nomarmy/nomarmy/verify"
)

func Example() {
	ctx := context.Background()
	backend := kubernetes.New(kubernetes.Options{Settings: config.Kubernetes{Namespace: "nomarmy-runs"}})
	defer backend.Close()
	repo, err := nomarmy.Open(ctx, ".", nomarmy.Options{Backend: backend})
	if err != nil {
		log.Print(err)
		return
	}
	report, err := repo.Verify(ctx, nomarmy.Target{Base: "main"}, verify.Options{})
	if err != nil {
		log.Print(err)
		return
	}
	fmt.Println(report.Verdict)
}

// What a pod cannot safely have is refused before the cluster is asked.
func ExampleBackend_Prepare() {
	backend := kubernetes.New(kubernetes.Options{})
	defer backend.Close()
	_, err := backend.Prepare(context.Background(), sandbox.Recipe{Packages: []string{"libpq-dev"}})
	fmt.Println(errors.Is(err, sandbox.ErrUnavailable), strings.Contains(err.Error(), "libpq-dev"))
	// Output: true true
}

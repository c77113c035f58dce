package container_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/nomarmy/nomarmy/sandbox"
	"github.com/nomarmy/nomarmy/sandbox/container"
	"github.com/nomarmy/nomarmy/sandbox/sandboxtest"
)

func Example() {
	ctx := context.Background()
	backend, err := container.New(ctx, container.Options{})
	if err != nil {
		log.Panic(err) // wraps sandbox.ErrUnavailable, and names the remedy
	}
	defer backend.Close()

	env, err := backend.Prepare(ctx, sandbox.Recipe{Packages: []string{"jq"}})
	if err != nil {
		log.Panic(err)
	}
	box, err := env.Start(ctx, sandbox.Spec{Base: sandboxtest.Files{sandboxtest.Text("data.json", `{"ok": true}`)}})
	if err != nil {
		log.Panic(err)
	}
	defer box.Close()

	result, err := box.Run(ctx, sandbox.Command{Script: "jq -e .ok data.json"})
	fmt.Println(result.Passed(), err)
}

func ExampleNew_noEngine() {
	_, err := container.New(context.Background(), container.Options{Host: "unix:///nonexistent/engine.sock"})
	fmt.Println(errors.Is(err, sandbox.ErrUnavailable))
	// Output: true
}

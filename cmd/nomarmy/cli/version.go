package cli

import (
	"fmt"
	"runtime"

	"github.com/alecthomas/kong"

	"github.com/nomarmy/nomarmy/internal/version"
)

// versionFlag reads the build's information only when it is asked for.
type versionFlag bool

func (versionFlag) BeforeReset(app *kong.Kong) error {
	_, err := fmt.Printf("nomarmy %s, %s %s/%s\n", version.String(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
	if err == nil {
		app.Exit(0)
	}
	return err
}

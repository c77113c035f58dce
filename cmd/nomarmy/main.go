// Command nomarmy decides what is safe to believe about a change that a coding agent made.
package main

import (
	"os"

	"github.com/nomarmy/nomarmy/cmd/nomarmy/cli"
)

func main() { os.Exit(cli.Main()) }

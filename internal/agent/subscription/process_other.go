//go:build !unix

package subscription

import (
	"errors"
	"os/exec"
)

func supervise(*exec.Cmd, string) error {
	return errors.New("a subscription agent needs Linux or macOS, where its processes can be ended with the job")
}

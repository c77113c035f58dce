// Package sentinel words an error freely, while errors.Is still finds its kind.
package sentinel

import "fmt"

// Errorf returns an error with this message that matches kind.
func Errorf(kind error, format string, args ...any) error {
	return &worded{kind, fmt.Sprintf(format, args...)}
}

type worded struct {
	kind    error
	message string
}

func (w *worded) Error() string { return w.message }
func (w *worded) Unwrap() error { return w.kind }

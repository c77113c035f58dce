//go:build !unix

package tree

import "time"

func dateLink(string, time.Time) error { return nil }

//go:build unix

package tree

import (
	"time"

	"golang.org/x/sys/unix"
)

func dateLink(name string, date time.Time) error {
	at := unix.NsecToTimeval(date.UnixNano())
	return unix.Lutimes(name, []unix.Timeval{at, at})
}

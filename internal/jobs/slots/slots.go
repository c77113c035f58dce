// Package slots is a first-come queue that any number of processes share.
//
// Each caller holds a lock on a numbered ticket, and may go once fewer than the
// limit are ahead of it. The system frees the ticket of a process that dies.
package slots

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"

	"github.com/gofrs/flock"
)

// A Queue lives in a folder of its own.
type Queue struct {
	Dir string
}

// A Ticket is a place in a queue.
type Ticket struct {
	queue  Queue
	number int
	lock   *flock.Flock
}

// Join takes the last place.
func (q Queue) Join() (*Ticket, error) {
	ticket := &Ticket{queue: q}
	err := q.survey(func(living []int) error {
		if len(living) > 0 {
			ticket.number = living[len(living)-1] + 1
		}
		ticket.lock = flock.New(q.path(ticket.number))
		return ticket.lock.Lock()
	})
	return ticket, err
}

// Len counts the tickets, whether they wait or not.
func (q Queue) Len() (n int, err error) {
	err = q.survey(func(living []int) error {
		n = len(living)
		return nil
	})
	return n, err
}

// Served reports whether fewer than limit tickets are ahead.
func (t *Ticket) Served(limit int) (served bool, err error) {
	err = t.queue.survey(func(living []int) error {
		served = len(living) <= limit || t.number < living[limit]
		return nil
	})
	return served, err
}

// Leave gives the place up. It may be called again.
func (t *Ticket) Leave() { _ = t.lock.Close() }

func (q Queue) path(number int) string { return filepath.Join(q.Dir, fmt.Sprintf("%012d", number)) }

// survey drops the tickets that nobody holds, and shows the rest in order, to one caller at a time.
func (q Queue) survey(look func(living []int) error) error {
	if err := os.MkdirAll(q.Dir, 0o700); err != nil {
		return err
	}
	door := flock.New(filepath.Join(q.Dir, "door"))
	if err := door.Lock(); err != nil {
		return err
	}
	defer door.Close()
	entries, err := os.ReadDir(q.Dir)
	if err != nil {
		return err
	}
	var living []int
	for _, entry := range entries {
		number, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		probe := flock.New(q.path(number))
		free, err := probe.TryRLock()
		if free {
			err = errors.Join(probe.Close(), os.Remove(probe.Path()))
		} else {
			living = append(living, number)
		}
		if err != nil {
			return err
		}
	}
	return look(living)
}

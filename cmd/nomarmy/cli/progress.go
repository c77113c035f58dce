package cli

import (
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/nomarmy/nomarmy/internal/text/plain"
)

// longSilence is how long a step may go without a word.
const longSilence = 20 * time.Second

// A progressPrinter writes each step to standard error with the time since the first, and repeats one that lasts.
type progressPrinter struct {
	mu       sync.Mutex
	first    time.Time
	reminder *time.Timer
}

func (p *progressPrinter) step(step string) { p.print(step, "") }

func (p *progressPrinter) print(step, prefix string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.first.IsZero() {
		p.first = time.Now()
	} else {
		p.reminder.Stop()
	}
	elapsed := ""
	if since := time.Since(p.first).Round(time.Second); since > 0 {
		elapsed = fmt.Sprintf(" [%s]", since)
	}
	fmt.Fprintf(os.Stderr, "nomarmy: %s%s%s\n", prefix, plain.Line(step), elapsed)
	p.reminder = time.AfterFunc(longSilence, func() { p.print(step, "still ") })
}

package runner

import (
	"bytes"
	"sync"
)

// A Counter estimates how many tests have ended, from output as it comes. It serves only to show progress.
type Counter struct {
	mu    sync.Mutex
	line  []byte
	tests int
}

var (
	endedTest = pattern(`^(--- (PASS|FAIL|SKIP): |(not )?ok \d|\s*[✓✔✗✖✕×√] |.* \.\.\. (ok|FAIL|ERROR|skipped|ignored)|.* (PASSED|FAILED|SKIPPED)\b)`)
	testCount = pattern(`\((\d+) tests?\b|Tests run: (\d+).* in `)
	dots      = pattern(`^(?:\S+\.py )?([.sxXFES]+)\s*(?:\[ *\d+%\]|\d+ / \d+.*)?$`)
	// cutDots are those after which a test printed something.
	cutDots = pattern(`^[.sx]*\.{4}`)
)

// Write never fails.
func (c *Counter) Write(data []byte) (int, error) {
	const longestLine = 64 << 10
	c.mu.Lock()
	defer c.mu.Unlock()
	for piece := range bytes.Lines(data) {
		if len(c.line) < longestLine {
			c.line = append(c.line, piece...)
		}
		if piece[len(piece)-1] == '\n' {
			c.tests, c.line = c.tests+testsOn(c.line), c.line[:0]
		}
	}
	return len(data), nil
}

// Tests is the count so far.
func (c *Counter) Tests() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.tests + testsOn(c.line)
}

func testsOn(line []byte) int {
	line = colour().ReplaceAll(bytes.TrimRight(line, "\r\n"), nil)
	if found := testCount().FindSubmatch(line); found != nil {
		return number(string(found[1]) + string(found[2]))
	}
	if endedTest().Match(line) {
		return 1
	}
	if found := dots().FindSubmatch(line); found != nil {
		return len(found[1])
	}
	return len(cutDots().Find(line))
}

package jail

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// fillRate is about the most that processes can take, in KiB a millisecond.
const fillRate = 4 << 10

// watchMemory kills the largest process whenever all together pass the limit.
// An ordinary user has no cgroup to do so, and a cap on address space breaks
// the JVM, V8 and the sanitizers. It looks more often as the limit nears.
func (c *commands) watchMemory() {
	limit := c.limits.MemoryMB << 10
	for used := 0; ; {
		time.Sleep(time.Duration(min(max((limit-used)/fillRate, 20), 500)) * time.Millisecond)
		used, _ = memoryUse("status", "RssAnon:", "RssShmem:", "VmSwap:")
		if used <= limit {
			continue
		}
		// That count is cheap, but has pages shared after a fork many times over.
		if exact, largest := memoryUse("smaps_rollup", "Pss_Anon:", "Pss_Shmem:", "SwapPss:"); exact > limit {
			_ = unix.Kill(largest, unix.SIGSTOP)
			c.announce(fmt.Sprintf("\nsandbox: over the memory limit of %d MB; killing the largest process\n", c.limits.MemoryMB))
			_ = unix.Kill(largest, unix.SIGKILL)
		}
	}
}

// memoryUse adds up fields, in KiB, from one file of each process.
func memoryUse(file string, fields ...string) (total, largest int) {
	most := 0
	for _, pid := range processes() {
		size := 0
		for line := range strings.Lines(setting(procFile(pid, file))) {
			if words := strings.Fields(line); len(words) > 1 && slices.Contains(fields, words[0]) {
				n, _ := strconv.Atoi(words[1])
				size += n
			}
		}
		total += size
		if size > most {
			most, largest = size, pid
		}
	}
	return total, largest
}

// announce adds to the output of the running commands, unless it would have to wait.
func (c *commands) announce(text string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for cmd := range c.running {
		// Opening the pipe anew leaves the command's own end blocking.
		name := procFile(1, "fd/"+strconv.Itoa(int(cmd.output.Fd())))
		if fd, err := unix.Open(name, unix.O_WRONLY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0); err == nil {
			_, _ = unix.Write(fd, []byte(text))
			_ = unix.Close(fd)
		}
	}
}

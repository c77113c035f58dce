package pipeline

import (
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/nomarmy/nomarmy/internal/git"
)

// keptLogs is how many verifications outside jobs keep their logs.
const keptLogs = 100

// newFolder names the folder for one verification's logs and artifacts, and drops the oldest logs.
func (p *Pipeline) newFolder(tree git.ID) string {
	dir := filepath.Join(p.StateDir, "verifications")
	entries, _ := os.ReadDir(dir) // They are sorted by time. Logs that cannot be dropped only take room.
	for _, entry := range entries[:max(len(entries)-keptLogs, 0)] {
		_ = os.RemoveAll(filepath.Join(dir, entry.Name(), "logs"))
		_ = os.Remove(filepath.Join(dir, entry.Name())) // only if it has no artifacts
	}
	return filepath.Join(dir, fmt.Sprintf("%s-%.12s", time.Now().UTC().Format("20060102-150405.000000"), tree))
}

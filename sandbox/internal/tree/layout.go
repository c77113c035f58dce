package tree

import (
	"bytes"
	"cmp"
	"context"
	"runtime"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/nomarmy/nomarmy/sandbox"
)

// A batch is long enough that writers seldom meet in one folder, and short
// enough to keep memory flat.
const (
	batchFiles = 128
	batchBytes = 4 << 20
	maxWriters = 8
)

// LayOut writes a snapshot into an empty folder, on several cores.
func LayOut(ctx context.Context, dir string, snapshot sandbox.Snapshot, date time.Time, owner *Owner) error {
	var writers errgroup.Group
	writers.SetLimit(min(runtime.GOMAXPROCS(0), maxWriters))
	var batch []sandbox.File
	size := 0
	flush := func() {
		diff := sandbox.Diff{Write: batch}
		writers.Go(func() error { return Apply(dir, diff, date, owner) })
		batch, size = nil, 0
	}
	err := snapshot.Walk(ctx, func(file sandbox.File) error {
		// A snapshot may use its buffer again.
		file.Data = bytes.Clone(file.Data)
		batch, size = append(batch, file), size+len(file.Data)
		if len(batch) == batchFiles || size > batchBytes {
			flush()
		}
		return ctx.Err()
	})
	flush()
	return cmp.Or(writers.Wait(), err)
}

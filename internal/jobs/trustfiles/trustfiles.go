// Package trustfiles takes entries through a proposal and a review into the trust
// map's files in a checkout. It also keeps the suggestions that were dropped, in the state folder.
package trustfiles

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"github.com/nomarmy/nomarmy/internal/atomicfile"
	"github.com/nomarmy/nomarmy/trust"
)

// Files are one repository's, locked until Close.
type Files struct {
	Active, Proposed trust.Map
	// Vouched is true when the proposal is the one that its receipt names.
	Vouched bool

	checkout *os.Root
	lock     *flock.Flock
	receipt  receipt
	// dropped holds, for each suggestion, the incidents that a person has weighed.
	dropped     map[string][]string
	droppedFile string
}

type receipt struct {
	Writer string `json:"writer"`
	Job    string `json:"job"`
	SHA256 string `json:"sha256"`
}

const writer = "nomarmy trust map"

// Open waits for the files of the repository whose git folder is gitDir.
func Open(ctx context.Context, checkout, stateDir, gitDir string) (*Files, error) {
	state := filepath.Join(stateDir, "trust", digest([]byte(gitDir))[:16])
	if err := os.MkdirAll(state, 0o700); err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(checkout)
	if err != nil {
		return nil, err
	}
	f := &Files{
		checkout: root, lock: flock.New(filepath.Join(state, "lock")),
		dropped: map[string][]string{}, droppedFile: filepath.Join(state, "dropped.json"),
	}
	if _, err = f.lock.TryLockContext(ctx, 50*time.Millisecond); err == nil {
		err = f.load()
	}
	if err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return f, nil
}

// Close releases the files.
func (f *Files) Close() error { return errors.Join(f.lock.Close(), f.checkout.Close()) }

func (f *Files) load() (err error) {
	if f.Active, err = trust.ReadMap(f.checkout.FS(), trust.MapFile); err != nil {
		return err
	}
	proposal, err := f.read(trust.ProposalFile)
	if err != nil {
		return err
	}
	if f.Proposed, err = trust.ParseMap(trust.ProposalFile, proposal); err != nil {
		return err
	}
	data, err := f.read(trust.ReceiptFile)
	hasReceipt := err == nil && json.Unmarshal(data, &f.receipt) == nil
	f.Vouched = hasReceipt && f.receipt.Writer != "" && f.receipt.Job != "" && f.receipt.SHA256 == digest(proposal)

	if data, err = os.ReadFile(f.droppedFile); errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err == nil {
		err = json.Unmarshal(data, &f.dropped)
	}
	if err != nil {
		return fmt.Errorf("reading %s: %w", f.droppedFile, err)
	}
	return nil
}

// digest passes over the line endings that git may have converted.
func digest(data []byte) string {
	return fmt.Sprintf("%x", sha256.Sum256(bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))))
}

// Dropped reports whether a person has settled the suggestion, with all of its evidence.
func (f *Files) Dropped(c trust.Candidate) bool {
	return !slices.ContainsFunc(c.Evidence, func(i trust.Incident) bool { return !slices.Contains(f.dropped[c.String()], i.ID) })
}

// Propose writes a proposal, and the receipt that credits it to a job.
func (f *Files) Propose(entries trust.Map, job string) error {
	data, err := f.writeProposal(entries)
	if err != nil {
		return err
	}
	if data, err = json.MarshalIndent(receipt{writer, job, digest(data)}, "", "  "); err != nil {
		return err
	}
	return f.write(trust.ReceiptFile, append(data, '\n'))
}

func (f *Files) writeProposal(entries trust.Map) ([]byte, error) {
	data, err := entries.YAML()
	if err != nil {
		return nil, err
	}
	// What is written has to load again, within the limit on its size too.
	if _, err := trust.ParseMap(trust.ProposalFile, data); err != nil {
		return nil, err
	}
	return data, f.write(trust.ProposalFile, data)
}

// Settle ends a review. The map is written first, so that a crash loses no entry.
func (f *Files) Settle(added, pending trust.Map, dismissed []trust.Candidate) error {
	if err := f.extend(added); err != nil {
		return err
	}
	if err := f.dismiss(dismissed); err != nil {
		return err
	}
	switch {
	case len(pending) == len(f.Proposed):
		return nil
	case len(pending) == 0:
		return errors.Join(f.remove(trust.ProposalFile), f.remove(trust.ReceiptFile))
	case f.Vouched:
		return f.Propose(pending, f.receipt.Job)
	}
	_, err := f.writeProposal(pending)
	return err
}

func (f *Files) extend(added trust.Map) error {
	if len(added) == 0 {
		return nil
	}
	text, err := f.read(trust.MapFile)
	if err != nil {
		return err
	}
	if text, err = added.AppendTo(text); err != nil {
		return err
	}
	if _, err := trust.ParseMap(trust.MapFile, text); err != nil {
		return err
	}
	return f.write(trust.MapFile, text)
}

func (f *Files) dismiss(suggestions []trust.Candidate) error {
	if len(suggestions) == 0 {
		return nil
	}
	dropped := map[string][]string{}
	maps.Copy(dropped, f.dropped)
	for _, c := range suggestions {
		for _, incident := range c.Evidence {
			dropped[c.String()] = append(dropped[c.String()], incident.ID)
		}
	}
	data, err := json.Marshal(dropped)
	if err != nil {
		return err
	}
	return atomicfile.Write(f.droppedFile, data, 0o600)
}

func (f *Files) read(name string) ([]byte, error) {
	data, err := f.checkout.ReadFile(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return data, err
}

// write follows a symlink, which reading the file has shown to stay inside the checkout.
func (f *Files) write(name string, data []byte) error {
	if _, err := f.read(name); err != nil {
		return err
	}
	if err := f.checkout.MkdirAll(path.Dir(name), 0o755); err != nil {
		return err
	}
	file := filepath.Join(f.checkout.Name(), name)
	if target, err := filepath.EvalSymlinks(file); err == nil && name == trust.MapFile {
		file = target
	}
	return atomicfile.Write(file, data, 0o644)
}

func (f *Files) remove(name string) error {
	if err := f.checkout.Remove(name); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

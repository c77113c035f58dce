package frozen

import (
	"bytes"
	"context"
	"strings"

	"github.com/nomarmy/nomarmy/internal/git"
	"github.com/nomarmy/nomarmy/verify"
)

// MaskedPatch returns the change for git apply, with its credentials masked.
func (c *Change) MaskedPatch(ctx context.Context) ([]byte, error) {
	// A binary patch is compressed, so its credentials are masked before it is made.
	masker := verify.NewMasker(c.Change)
	var edits []git.Entry
	for _, file := range c.Files {
		if file.New == nil || file.New.Unread != nil || !bytes.Contains(file.New.Data, []byte{0}) {
			continue
		}
		if masked := masker.Mask(string(file.New.Text)); masked != string(file.New.Text) {
			entry := c.entries[file]
			var err error
			if entry.ID, err = c.Store.WriteBlob([]byte(masked)); err != nil {
				return nil, err
			}
			edits = append(edits, entry)
		}
	}
	tree, err := c.Store.Edit(c.Tree, edits)
	if err != nil {
		return nil, err
	}
	patch, err := c.Store.Patch(ctx, c.BaseTree, tree)
	return []byte(masker.Mask(withoutHeadings(string(patch)))), err
}

// withoutHeadings drops the earlier line that git quotes in a hunk's header.
// Cut short, or taken from a private key, it no longer looks like a credential.
func withoutHeadings(patch string) string {
	var out strings.Builder
	for line := range strings.Lines(patch) {
		if ranges, _, ok := strings.Cut(line, " @@ "); ok && strings.HasPrefix(line, "@@ -") {
			line = ranges + " @@\n"
		}
		out.WriteString(line)
	}
	return out.String()
}

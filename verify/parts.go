package verify

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/nomarmy/nomarmy/internal/naming"
)

// Limits on a change's source, both sides together.
const (
	// MaxHeldBytes and MaxHeldTokens, which counts words and marks, are how much is read at
	// once, since facts take far more memory. A larger change is read in parts: see [Check.InParts].
	MaxHeldBytes  = 12 << 20
	MaxHeldTokens = 2 << 20
	// MaxParsedBytes is the most that is parsed at all.
	MaxParsedBytes = 128 << 20
)

func (f *File) sourceBytes() int { return f.Old.sourceBytes() + f.New.sourceBytes() }

func sourceBytes(files []*File) (total int) {
	for _, f := range files {
		total += f.sourceBytes()
	}
	return total
}

// tokenBytes puts both limits on one scale.
const tokenBytes = MaxHeldBytes / MaxHeldTokens

func (f *File) heldBytes() (total int) {
	for _, v := range []*Version{f.Old, f.New} {
		if size := v.sourceBytes(); size > 0 {
			total += max(size, tokenBytes*naming.Tokens(v.Text))
		}
	}
	return total
}

// fit reports whether the facts of all the files may be held at once.
func fit(files []*File) bool {
	if size := sourceBytes(files); size <= MaxHeldTokens || size > MaxHeldBytes {
		return size <= MaxHeldBytes
	}
	total := 0
	for _, f := range files {
		total += f.heldBytes()
	}
	return total <= MaxHeldBytes
}

// inspectInParts holds the facts of one part of a large change at a time.
func inspectInParts(ctx context.Context, change *Change, checks []Check) ([]Finding, error) {
	for _, f := range change.Files {
		f.Old.holdLoosely()
		f.New.holdLoosely()
	}
	partial := slices.DeleteFunc(slices.Clone(checks), func(c Check) bool { return !c.InParts })
	findings, err := runChecks(ctx, change, slices.DeleteFunc(checks, func(c Check) bool { return c.InParts }))
	parts := split(change.Files)
	earlier := map[Finding]bool{}
	for i := 0; err == nil && i < len(parts); i++ {
		part := *change
		part.Files = make([]*File, len(parts[i]))
		for j, f := range parts[i] {
			part.Files[j] = f.unparsed()
		}
		var found []Finding
		found, err = inspectWhole(ctx, &part, partial)
		found = slices.DeleteFunc(found, func(f Finding) bool { return earlier[f] })
		for _, f := range found {
			earlier[f] = true
		}
		findings = append(findings, found...)
		partial = slices.DeleteFunc(partial, func(c Check) bool { return earlier[c.tooSlow()] })
	}
	if len(parts) > 1 {
		findings = append(findings, Finding{
			Kind: KindUnchecked, Level: Review, Identity: "parts",
			Message: fmt.Sprintf("the change has too much source to hold at once, so it was read in %d parts: every file was checked, "+
				"but not what moves from one part to another",
				len(parts)),
		})
	}
	return findings, err
}

// split keeps neighbours together. The parts are smaller than a change that is
// read whole, since the text of all the others stays in memory too.
func split(files []*File) (parts [][]*File) {
	held := 0
	for _, f := range files {
		size := f.heldBytes()
		if parts == nil || held > 0 && size > 0 && held+size > MaxHeldBytes/3 {
			parts, held = append(parts, nil), 0
		}
		parts[len(parts)-1], held = append(parts[len(parts)-1], f), held+size
	}
	return parts
}

// unparsed returns a copy whose facts go when it does.
func (f *File) unparsed() *File {
	copied := *f
	copied.Old, copied.New = f.Old.unparsed(), f.New.unparsed()
	Pair{Old: copied.Old, New: copied.New}.join()
	return &copied
}

// inspectAsText is the quick answer to a change past MaxParsedBytes. No check gets its facts.
func inspectAsText(ctx context.Context, change *Change, checks []Check) ([]Finding, error) {
	refusal := fmt.Errorf("the change's source files together are larger than the %d MiB that are parsed", MaxParsedBytes>>20)
	for _, f := range change.Files {
		f.Old.refuse(refusal)
		f.New.refuse(refusal)
	}
	return runChecks(ctx, change, checks)
}

func bySourceBytes(files []*File) []*File {
	return slices.SortedStableFunc(slices.Values(files), func(a, b *File) int { return cmp.Compare(a.sourceBytes(), b.sourceBytes()) })
}

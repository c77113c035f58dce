package secrets

import (
	"iter"
	"strings"
	"sync"
)

// A finder looks for one kind of credential at a keyword. It returns how far
// it has read, and is not asked again before that offset.
type finder func(s *scan, at int) (next int)

type keyword struct {
	text   string
	finder int
}

// An index finds all keywords in one pass, by their first two bytes.
type index struct {
	finders []finder
	bucket  [1 << 14]uint16
	buckets [][]keyword
	exempt  exempter
}

var keywordIndex = sync.OnceValue(func() *index {
	x := &index{buckets: make([][]keyword, 1), exempt: upstreamExemption.test()}
	for _, rules := range [][]rule{upstreamRules, ownRules} {
		for i := range rules {
			if r := &rules[i]; r.id != privateKeyRule {
				x.add(newMatcher(r).find, r.keywords...)
			}
		}
	}
	x.add(findPrivateKey, "private key")
	x.add(findURLPassword, "://")
	x.add(findDSNPassword, "@tcp(")
	x.add(findConnectionPassword, "password=", "pwd=", "password =")
	x.add(findField(true), "passw", "passphrase", "pwd", "_pass", ".pass", "-pass")
	x.add(findField(false), "secret", "token", "key")
	x.add(findAuthorization, "bearer ", "basic ")
	x.add(findPairedKey, "akia", "asia")
	x.add(findPuttyKey, "private-lines: ")
	for _, shape := range newerShapes {
		x.add(shape.finder(), shape.prefix)
	}
	return x
})

func (x *index) add(find finder, keywords ...string) {
	for _, text := range keywords {
		slot := &x.bucket[pair(text[0], text[1])]
		if *slot == 0 {
			*slot = uint16(len(x.buckets))
			x.buckets = append(x.buckets, nil)
		}
		x.buckets[*slot] = append(x.buckets[*slot], keyword{text, len(x.finders)})
	}
	x.finders = append(x.finders, find)
}

// pair ignores case. It confuses some other bytes too, which the comparison in hits sorts out.
func pair(a, b byte) uint16 {
	return uint16(a&0x7f|0x20)<<7 | uint16(b&0x7f|0x20)
}

// hits yields the offset and the finder of each keyword in text.
func (x *index) hits(text string) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		for i := 0; i+1 < len(text); i++ {
			slot := x.bucket[pair(text[i], text[i+1])]
			if slot == 0 {
				continue
			}
			for _, k := range x.buckets[slot] {
				end := i + len(k.text)
				if end <= len(text) && text[end-1]|0x20 == k.text[len(k.text)-1]|0x20 &&
					strings.EqualFold(text[i:end], k.text) && !yield(i, k.finder) {
					return
				}
			}
		}
	}
}

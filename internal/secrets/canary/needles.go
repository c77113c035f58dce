package canary

import (
	"bytes"
	"encoding/binary"
)

// A search looks at four bytes in every stride. No needle is short enough to
// fit between two looks, so its time does not grow with their number.
const (
	gramBytes  = 4
	stride     = MinLength - gramBytes + 1
	filterBits = 16
)

// needles are byte strings of at least MinLength, indexed by the grams that a look can meet first.
type needles struct {
	longest int
	filter  [1 << filterBits]bool
	byGram  map[uint32][]placed
}

// A placed needle has a gram at offset.
type placed struct {
	needle []byte
	offset int
}

func slot(gram uint32) uint32 { return gram * 0x9E3779B1 >> (32 - filterBits) }

func (n *needles) add(needle []byte) {
	if n.byGram == nil {
		n.byGram = map[uint32][]placed{}
	}
	n.longest = max(n.longest, len(needle))
	for offset := range stride {
		gram := binary.LittleEndian.Uint32(needle[offset:])
		n.filter[slot(gram)], n.byGram[gram] = true, append(n.byGram[gram], placed{needle, offset})
	}
}

func (n *needles) holds(data []byte) bool {
	for at := 0; at+gramBytes <= len(data); at += stride {
		gram := binary.LittleEndian.Uint32(data[at:])
		if !n.filter[slot(gram)] {
			continue
		}
		for _, p := range n.byGram[gram] {
			if at >= p.offset && bytes.HasPrefix(data[at-p.offset:], p.needle) {
				return true
			}
		}
	}
	return false
}

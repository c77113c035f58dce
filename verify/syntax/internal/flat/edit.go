package flat

/*
#include <stdint.h>

// The bindings' own Edit passes the old end in place of the new.
typedef struct { uint32_t row, column; } ts_point;
typedef struct { uint32_t start, old_end, new_end; ts_point start_point, old_end_point, new_end_point; } ts_edit;
typedef struct { uint32_t context[4]; const void *id; void *tree; } ts_root;
void ts_tree_edit(void *tree, const ts_edit *);
*/
import "C"

import (
	"bytes"
	"runtime"
	"strings"
	"unsafe"

	sitter "github.com/smacker/go-tree-sitter"
)

// maxEdits bounds the work, since each edit walks a part of the tree.
const maxEdits = 200

// Edit marks in tree, which was read from the source from, what differs in to.
// A parse of to that is given the tree then reads only those stretches anew.
func Edit(tree *sitter.Tree, from, to []byte) {
	defer runtime.KeepAlive(tree)
	raw := (*C.ts_root)(unsafe.Pointer(tree.RootNode())).tree
	once := uniqueLines(string(from))
	var at C.ts_point
	// The tree already matches to[:j], and from[i:] comes next in it.
	for i, j, edits := 0, 0, 1; ; edits++ {
		same := commonPrefix(from[i:], to[j:])
		at = advance(at, to[j:j+same])
		if i, j = i+same, j+same; i == len(from) && j == len(to) {
			return
		}
		fromEnd, toEnd := len(from), len(to)
		if edits < maxEdits {
			fromEnd, toEnd = rejoin(from, to, i, j, once)
		}
		for fromEnd > i && toEnd > j && from[fromEnd-1] == to[toEnd-1] {
			fromEnd, toEnd = fromEnd-1, toEnd-1
		}
		edit := C.ts_edit{C.uint32_t(j), C.uint32_t(j + fromEnd - i), C.uint32_t(toEnd), at, advance(at, from[i:fromEnd]), advance(at, to[j:toEnd])}
		C.ts_tree_edit(raw, &edit)
		i, j, at = fromEnd, toEnd, edit.new_end_point
	}
}

// uniqueLines gives each line's offset, or -1 for one that occurs again.
func uniqueLines(text string) map[string]int {
	offsets, at := map[string]int{}, 0
	for line := range strings.Lines(text) {
		if _, again := offsets[line]; again {
			offsets[line] = -1
		} else {
			offsets[line] = at
		}
		at += len(line)
	}
	return offsets
}

// rejoin finds the next line of to[j:] that from[i:] has too, or else their ends.
// Any answer gives a right parse: a poor one only costs time.
func rejoin(from, to []byte, i, j int, once map[string]int) (fromAt, toAt int) {
	for line := range bytes.Lines(to[j:]) {
		if at, ok := once[string(line)]; ok && at >= i {
			return at, j
		}
		j += len(line)
	}
	return len(from), len(to)
}

func commonPrefix(a, b []byte) (n int) {
	for n < min(len(a), len(b)) && a[n] == b[n] {
		n++
	}
	return n
}

func advance(at C.ts_point, text []byte) C.ts_point {
	if last := bytes.LastIndexByte(text, '\n'); last >= 0 {
		return C.ts_point{at.row + C.uint32_t(bytes.Count(text, []byte("\n"))), C.uint32_t(len(text) - last - 1)}
	}
	return C.ts_point{at.row, at.column + C.uint32_t(len(text))}
}

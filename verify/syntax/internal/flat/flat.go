// Package flat copies a tree-sitter tree out of C in one call. Walking it
// through the bindings costs several calls a node, which is more than the parse.
package flat

/*
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

// The bindings link the library in, but keep its header to themselves.
typedef struct { uint32_t context[4]; const void *id, *tree; } ts_node;
typedef struct { const void *tree, *id; uint32_t context[3]; } ts_cursor;
ts_cursor ts_tree_cursor_new(ts_node);
void ts_tree_cursor_delete(ts_cursor *);
ts_node ts_tree_cursor_current_node(const ts_cursor *);
uint16_t ts_tree_cursor_current_field_id(const ts_cursor *);
bool ts_tree_cursor_goto_first_child(ts_cursor *);
bool ts_tree_cursor_goto_next_sibling(ts_cursor *);
bool ts_tree_cursor_goto_parent(ts_cursor *);
uint32_t ts_node_descendant_count(ts_node);
uint32_t ts_node_start_byte(ts_node);
uint32_t ts_node_end_byte(ts_node);
uint16_t ts_node_symbol(ts_node);
bool ts_node_has_error(ts_node);
bool ts_node_is_error(ts_node);

typedef struct { uint32_t start, end, size; uint16_t symbol, field; bool has_error, is_error; } flat_node;

// flatten lists the nodes in pre-order, and returns their number, or 0 if they do not fit.
// Until a node is finished, its size holds the index of its parent.
static uint32_t flatten(ts_node root, flat_node *out, uint32_t room) {
	ts_cursor cursor = ts_tree_cursor_new(root);
	uint32_t count = 0, open = 0;
	while (count < room) {
		ts_node n = ts_tree_cursor_current_node(&cursor);
		out[count] = (flat_node){
			ts_node_start_byte(n), ts_node_end_byte(n), open, ts_node_symbol(n),
			ts_tree_cursor_current_field_id(&cursor), ts_node_has_error(n), ts_node_is_error(n),
		};
		open = count++;
		if (ts_tree_cursor_goto_first_child(&cursor)) continue;
		for (;;) {
			uint32_t done = open;
			open = out[done].size;
			out[done].size = count - done;
			if (done == 0) {
				ts_tree_cursor_delete(&cursor);
				return count;
			}
			if (ts_tree_cursor_goto_next_sibling(&cursor)) break;
			ts_tree_cursor_goto_parent(&cursor);
		}
	}
	ts_tree_cursor_delete(&cursor);
	return 0;
}
*/
import "C"

import (
	"errors"
	"iter"
	"runtime"
	"unsafe"

	sitter "github.com/smacker/go-tree-sitter"
)

// A Node is one node followed by all its descendants, in Go's memory.
type Node []C.flat_node

// rootOf relies on a sitter.Node beginning with the library's own node.
func rootOf(tree *sitter.Tree) C.ts_node { return *(*C.ts_node)(unsafe.Pointer(tree.RootNode())) }

// Count returns the number of the tree's nodes, without walking it.
func Count(tree *sitter.Tree) int {
	defer runtime.KeepAlive(tree)
	return int(C.ts_node_descendant_count(rootOf(tree)))
}

// Copy returns the tree's root.
func Copy(tree *sitter.Tree) (Node, error) {
	defer runtime.KeepAlive(tree)
	nodes := make(Node, max(1, Count(tree)))
	count := C.flatten(rootOf(tree), &nodes[0], C.uint32_t(len(nodes)))
	if count == 0 {
		return nil, errors.New("the parser miscounted its nodes")
	}
	return nodes[:count], nil
}

// Children yields the node's children, named or not.
func (n Node) Children() iter.Seq[Node] {
	return func(yield func(Node) bool) {
		for rest := n[1:]; len(rest) > 0 && yield(rest[:rest[0].size]); {
			rest = rest[rest[0].size:]
		}
	}
}

// All yields the node and all below it.
func (n Node) All() iter.Seq[Node] {
	return func(yield func(Node) bool) {
		for rest := n; len(rest) > 0 && yield(rest[:rest[0].size]); {
			rest = rest[1:]
		}
	}
}

// Leaf reports whether the node has no children.
func (n Node) Leaf() bool { return len(n) == 1 }

// Symbol is the node's type in its grammar.
func (n Node) Symbol() sitter.Symbol { return sitter.Symbol(n[0].symbol) }

// Field is the number of the node's field in its parent, or 0.
func (n Node) Field() int { return int(n[0].field) }

// StartByte is where the node begins in the source.
func (n Node) StartByte() uint32 { return uint32(n[0].start) }

// EndByte is where it ends.
func (n Node) EndByte() uint32 { return uint32(n[0].end) }

// IsError reports whether this is an ERROR node.
func (n Node) IsError() bool { return bool(n[0].is_error) }

// HasError reports whether the node holds bad syntax.
func (n Node) HasError() bool { return bool(n[0].has_error) }

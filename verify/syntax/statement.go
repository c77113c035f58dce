package syntax

// SimpleStatementAt returns the innermost statement around a byte offset, or nil if there is none or it holds a block or a function.
func (f *File) SimpleStatementAt(offset int) (statement *Node) {
	for n := f.Root; n != nil; {
		parent := n
		n = nil
		for _, child := range parent.Children {
			if child.Start <= offset && offset < child.End {
				n = child
			}
		}
		if parent.Is(Block) {
			statement = n
		}
	}
	if statement == nil {
		return nil
	}
	for n := range statement.Walk() {
		if n.Is(Block, Function) {
			return nil
		}
	}
	return statement
}

package subscription

import "bytes"

const maxLine, linesKept = 16 << 20, 8

// A lineWriter hands each line of a program's output to each, or else keeps the last few.
type lineWriter struct {
	each    func(line []byte)
	last    []string
	partial []byte
}

func (w *lineWriter) Write(data []byte) (int, error) {
	for piece := range bytes.Lines(data) {
		if len(w.partial) < maxLine {
			w.partial = append(w.partial, piece...)
		}
		if bytes.HasSuffix(piece, []byte("\n")) {
			w.flush()
		}
	}
	return len(data), nil
}

func (w *lineWriter) flush() {
	line := bytes.TrimSpace(w.partial)
	switch w.partial = nil; {
	case len(line) == 0:
	case w.each != nil:
		w.each(line)
	default:
		w.last = append(w.last[max(len(w.last)+1-linesKept, 0):], string(line))
	}
}

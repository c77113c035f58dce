package report

import (
	"encoding/json"
	"io"

	"github.com/nomarmy/nomarmy/internal/text/plain"
	"github.com/nomarmy/nomarmy/verify"
)

// JSON writes the whole report, in the form that docs/report.schema.json describes.
func JSON(w io.Writer, r *verify.Report) error { return writeJSON(w, r) }

// writeJSON escapes what a terminal or a CI runner would obey. The value stays the same.
func writeJSON[T any](w io.Writer, value T) error {
	data, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return err
	}
	_, err = io.WriteString(w, plain.JSON(data)+"\n")
	return err
}

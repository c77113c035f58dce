package verify

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/sandbox"
)

// sarifLog is as much of SARIF 2.1 as places a result.
type sarifLog struct {
	Version string
	Runs    []struct {
		Tool struct {
			Driver struct {
				Name  string
				Rules []struct {
					ID                   string
					DefaultConfiguration struct{ Level string }
				}
			}
		}
		Results []sarifResult
	}
}

type sarifResult struct {
	RuleID, Level, Kind string
	Message             struct{ Text string }
	Locations           []struct {
		PhysicalLocation struct {
			ArtifactLocation struct{ URI string }
			Region           struct{ StartLine, EndLine int }
		}
	}
}

// printedSARIF gives the log that a command printed, or nil. Its standard error may stand around it.
func printedSARIF(output []byte) []byte {
	if !bytes.Contains(output, []byte(`"runs"`)) || !bytes.Contains(output, []byte(`"2.1.0"`)) {
		return nil
	}
	start := bytes.Index(append([]byte("\n"), output...), []byte("\n{"))
	var log json.RawMessage
	if start < 0 || json.NewDecoder(bytes.NewReader(output[start:])).Decode(&log) != nil {
		return nil
	}
	return log
}

// collectSARIF reads the logs that the run on the change wrote. One that came with the tree is not among the changes.
func (r *prover) collectSARIF(ctx context.Context, box sandbox.Sandbox) error {
	changes, err := box.Changes(ctx)
	if err != nil {
		return err
	}
	var paths []string
	for _, entry := range changes.Written {
		switch {
		case !strings.HasSuffix(strings.TrimSuffix(entry.Path, ".json"), ".sarif") || !entry.Mode.IsRegular() || Classify(entry.Path) == Test:
		case entry.Size > maxOutputBytes:
			r.handedOver = append(r.handedOver, unreadSARIF(entry.Path, "it is larger than 32 MiB"))
		default:
			paths = append(paths, entry.Path)
		}
	}
	if len(paths) == 0 {
		return nil
	}
	return box.Read(ctx, paths, func(file sandbox.File) error {
		r.readSARIF(file.Path, NewVersion(file.Path, file.Mode, file.Data).Text)
		return nil
	})
}

func unreadSARIF(name, why string) Finding {
	return Finding{Kind: KindUnchecked, Level: Review, Identity: "sarif " + name, Message: "the SARIF in " + name + " was not read: " + why}
}

// readSARIF keeps the results that lie on added lines.
func (r *prover) readSARIF(name string, data []byte) {
	var log sarifLog
	if data == nil {
		return
	}
	if err := json.Unmarshal(data, &log); err != nil || log.Runs == nil {
		r.handedOver = append(r.handedOver, unreadSARIF(name, "it is not SARIF 2.1"))
		return
	}
	for _, run := range log.Runs {
		defaults := map[string]string{}
		for _, rule := range run.Tool.Driver.Rules {
			defaults[rule.ID] = rule.DefaultConfiguration.Level
		}
		for _, result := range run.Results {
			finding, placed := r.placeResult(result)
			finding.Symbol = strings.Trim(run.Tool.Driver.Name+"/"+result.RuleID, "/")
			if level := cmp.Or(result.Level, defaults[result.RuleID]); level == "note" || level == "none" {
				finding.Level = Info
			}
			if placed && (result.Kind == "" || result.Kind == "fail") && !slices.Contains(r.handedOver, finding) {
				r.handedOver = append(r.handedOver, finding)
			}
		}
	}
}

func (r *prover) placeResult(result sarifResult) (Finding, bool) {
	for _, location := range result.Locations {
		region := location.PhysicalLocation.Region
		for _, f := range r.changedFilesAt(location.PhysicalLocation.ArtifactLocation.URI) {
			// A result with no line is about the whole file.
			if region.StartLine == 0 || f.Adds(region.StartLine, max(region.StartLine, region.EndLine)) {
				return Finding{Kind: KindSARIF, Level: Review, Path: f.Path, Line: region.StartLine, EndLine: region.EndLine, Message: result.Message.Text}, true
			}
		}
	}
	return Finding{}, false
}

// changedFilesAt finds what a URI may mean. It may start in a command's folder, or at the machine's root.
func (r *prover) changedFilesAt(uri string) []*File {
	if parsed, err := url.Parse(uri); err == nil {
		uri = parsed.Path
	}
	name := strings.TrimPrefix(path.Clean(uri), sandbox.WorkDir+"/")
	if f := r.change.File(name); f != nil && f.New != nil {
		return []*File{f}
	}
	if file, err := r.change.New.Open(name); err == nil {
		_ = file.Close()
		return nil
	}
	return slices.DeleteFunc(slices.Clone(r.change.Files), func(f *File) bool {
		return f.New == nil || !strings.HasSuffix(f.Path, "/"+name) && (!path.IsAbs(name) || !strings.HasSuffix(name, "/"+f.Path))
	})
}

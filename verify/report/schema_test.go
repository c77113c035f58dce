package report_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/owenrumney/go-sarif/v3/pkg/report/v210/sarif"
	"github.com/xeipuuv/gojsonschema"

	"github.com/nomarmy/nomarmy/verify"
	"github.com/nomarmy/nomarmy/verify/report"
)

// sarifSchema is OASIS's, which go-sarif carries in a constant that it does not export.
func sarifSchema(t *testing.T) (schema string) {
	dir, err := exec.Command("go", "list", "-f", "{{.Dir}}", reflect.TypeFor[sarif.Report]().PkgPath()).Output()
	if err != nil {
		t.Fatal(err)
	}
	file, err := parser.ParseFile(token.NewFileSet(), filepath.Join(strings.TrimSpace(string(dir)), "schema.go"), nil, 0)
	if err != nil {
		t.Fatal(err)
	}
	for node := range ast.Preorder(file) {
		if literal, ok := node.(*ast.BasicLit); ok {
			part, _ := strconv.Unquote(literal.Value)
			schema += part
		}
	}
	return schema
}

func faults(t *testing.T, schema, document string) []gojsonschema.ResultError {
	t.Helper()
	result, err := gojsonschema.Validate(gojsonschema.NewStringLoader(schema), gojsonschema.NewStringLoader(document))
	if err != nil {
		t.Fatal(err)
	}
	return result.Errors()
}

func readSARIF(t *testing.T, r *verify.Report) *sarif.Run {
	t.Helper()
	log, err := sarif.FromString(render(t, report.SARIF, r))
	if err != nil {
		t.Fatal(err)
	}
	return log.Runs[0]
}

func TestSARIFIsValid(t *testing.T) {
	schema := sarifSchema(t)
	for _, r := range []*verify.Report{reportOf(), awkwardReport(awkward)} {
		log := render(t, report.SARIF, r)
		for _, fault := range faults(t, schema, log) {
			t.Error(fault)
		}
		if len(faults(t, schema, strings.Replace(log, `"help"`, `"hint"`, 1))) == 0 {
			t.Error("the schema takes anything")
		}
	}
}

func TestSARIFLocatesAndExplainsEachResult(t *testing.T) {
	r := awkwardReport(awkward)
	run := readSARIF(t, r)
	r.Findings = slices.DeleteFunc(r.Findings, func(f verify.Finding) bool { return f.Waived != "" })
	if len(run.Results) != len(r.Findings) {
		t.Fatalf("%d results for %d findings", len(run.Results), len(r.Findings))
	}
	for i, result := range run.Results {
		f, rule := r.Findings[i], run.Tool.Driver.Rules[result.RuleIndex]
		if *rule.ID != string(f.Kind) || *rule.Help.Text == "" || *rule.FullDescription.Text == "" {
			t.Errorf("%s has the rule %s", f.Kind, *rule.ID)
		}
		uri, err := url.Parse(*result.Locations[0].PhysicalLocation.ArtifactLocation.URI)
		if err != nil || uri.Path == "" || f.Path != "" && uri.Path != f.Path {
			t.Errorf("%q is at %v: %v", f.Path, uri, err)
		}
		if got := result.PartialFingerprints["primaryLocationLineHash"]; got != f.Fingerprint+":1" {
			t.Errorf("%s has the fingerprint %q", f.Kind, got)
		}
		if strings.Contains(*result.Message.Text, " [c](") {
			t.Errorf("%s: %q", f.Kind, *result.Message.Text)
		}
	}
}

func TestSARIFKeepsToGitHubsLimits(t *testing.T) {
	r := hugeReport()
	if log := render(t, report.SARIF, r); strings.Count(log, `"ruleId"`) != 5000 || !strings.Contains(log, `"omitted": 1000`) {
		t.Errorf("%d results", strings.Count(log, `"ruleId"`))
	}
}

func TestReportsMatchTheirSchema(t *testing.T) {
	schema, err := os.ReadFile("../../docs/report.schema.json")
	if err != nil {
		t.Fatal(err)
	}
	full := render(t, report.JSON, awkwardReport(awkward))
	for _, document := range []string{render(t, report.JSON, reportOf()), full} {
		for _, fault := range faults(t, string(schema), document) {
			t.Error(fault)
		}
	}
	for _, word := range []string{"blocked", "human", "fail", "not_run", "tree", "fingerprint", "exitCode", "killed"} {
		if len(faults(t, string(schema), strings.ReplaceAll(full, strconv.Quote(word), `"other"`))) == 0 {
			t.Errorf("the schema does not miss %q", word)
		}
	}
}

package report

import (
	"cmp"
	"fmt"
	"io"
	"net/url"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/internal/text/plain"
	"github.com/nomarmy/nomarmy/internal/version"
	"github.com/nomarmy/nomarmy/verify"
)

// GitHub keeps 5,000 results of a run, and refuses a file past 10 MB once it is compressed.
const (
	sarifResults   = 5000
	sarifTextBytes = 8 << 20
	sarifNameWidth = 250
)

// Code scanning drops a result with no location, so one about the whole change points at the contract.
const wholeChange = ".nomarmy.yml"

// SARIF writes the findings as SARIF 2.1.0, within the limits of GitHub's code
// scanning. Where they do not all fit, the lowest are left out and counted.
func SARIF(w io.Writer, r *verify.Report) error {
	run := sarifRun{Results: []sarifResult{}}
	driver := &run.Tool.Driver
	driver.Name, driver.Version, driver.InformationURI = "nomArmy", version.String(), "https://"+version.Module
	for _, info := range verify.Kinds() {
		driver.Rules = append(driver.Rules, ruleOf(info))
	}
	room := sarifTextBytes
	// Code scanning ignores suppressions, and would open an alert for a waived finding.
	findings := open(r)
	for _, f := range findings[:min(len(findings), sarifResults)] {
		result := resultOf(f)
		room -= len(result.Message.Text) + len(result.Locations[0].Physical.Artifact.URI)
		if room < 0 {
			break
		}
		result.RuleIndex = slices.IndexFunc(driver.Rules, func(rule sarifRule) bool { return rule.ID == result.RuleID })
		if result.RuleIndex < 0 {
			result.RuleIndex = len(driver.Rules)
			driver.Rules = append(driver.Rules, ruleOf(verify.KindInfo{
				Kind: verify.Kind(result.RuleID), Level: verify.Review,
				Why:    plain.Line(clip(cmp.Or(f.Why, "A rule or a custom check raised this."), sarifNameWidth)),
				Remedy: plain.Line(clip(cmp.Or(f.Remedy, "Read its message."), sarifNameWidth)),
			}))
		}
		run.Results = append(run.Results, result)
	}
	run.Properties = sarifVerdict{r.Verdict, r.Base, r.Tree, r.Approved, len(findings) - len(run.Results), tally(r.Evidence)}
	return writeJSON(w, sarifLog{"https://json.schemastore.org/sarif-2.1.0.json", "2.1.0", []sarifRun{run}})
}

func sarifLevel(level verify.Level) string {
	return [...]string{"note", "warning", "error", "error"}[level]
}

func ruleOf(info verify.KindInfo) sarifRule {
	rule := sarifRule{
		ID: string(info.Kind), Short: sarifText{Text: string(info.Kind)}, Full: sarifText{Text: info.Why},
		Help: sarifText{Text: info.Why + " " + info.Remedy, Markdown: "**Why:** " + inline(info.Why) + "\n\n**Do:** " + inline(info.Remedy)},
	}
	rule.Default.Level = sarifLevel(info.Level)
	if info.Trust || info.Kind == verify.KindSecret {
		rule.Properties.Tags = []string{"security"}
	}
	return rule
}

func resultOf(f verify.Finding) sarifResult {
	// Brackets make a link in a SARIF message, and braces a placeholder.
	literal := strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`, "{", "{{", "}", "}}")
	result := sarifResult{
		RuleID: clip(cmp.Or(string(f.Kind), "custom"), sarifNameWidth), Level: sarifLevel(f.Level),
		Message:   sarifText{Text: literal.Replace(plain.Text(clip(describe(f), messageWidth)))},
		Locations: make([]sarifLocation, 1),
		// GitHub reads only this key.
		Fingerprints: map[string]string{"primaryLocationLineHash": fmt.Sprintf("%s:1", f.Fingerprint)},
	}
	result.Properties.Level = f.Level
	at := &result.Locations[0].Physical
	// A colon in the first name would be read as a scheme.
	at.Artifact.URI = strings.ReplaceAll((&url.URL{Path: cmp.Or(f.Path, wholeChange)}).EscapedPath(), ":", "%3A")
	at.Region.StartLine = max(f.Line, 1)
	at.Region.EndLine = max(f.EndLine, at.Region.StartLine)
	return result
}

type sarifLog struct {
	Schema  string     `json:"$schema"`
	Version string     `json:"version"`
	Runs    []sarifRun `json:"runs"`
}

type sarifRun struct {
	Tool struct {
		Driver struct {
			Name           string      `json:"name"`
			Version        string      `json:"version"`
			InformationURI string      `json:"informationUri"`
			Rules          []sarifRule `json:"rules"`
		} `json:"driver"`
	} `json:"tool"`
	Results    []sarifResult `json:"results"`
	Properties sarifVerdict  `json:"properties"`
}

type sarifVerdict struct {
	Verdict  verify.Verdict `json:"verdict"`
	Base     string         `json:"base"`
	Tree     string         `json:"tree"`
	Approved bool           `json:"approved,omitempty"`
	Omitted  int            `json:"omitted,omitempty"`
	Parts    string         `json:"parts,omitempty"`
}

type sarifText struct {
	Text     string `json:"text"`
	Markdown string `json:"markdown,omitempty"`
}

type sarifRule struct {
	ID      string    `json:"id"`
	Short   sarifText `json:"shortDescription"`
	Full    sarifText `json:"fullDescription"`
	Help    sarifText `json:"help"`
	Default struct {
		Level string `json:"level"`
	} `json:"defaultConfiguration"`
	Properties struct {
		Tags []string `json:"tags"`
	} `json:"properties,omitzero"`
}

type sarifResult struct {
	RuleID       string            `json:"ruleId"`
	RuleIndex    int               `json:"ruleIndex"`
	Level        string            `json:"level"`
	Message      sarifText         `json:"message"`
	Locations    []sarifLocation   `json:"locations"`
	Fingerprints map[string]string `json:"partialFingerprints"`
	Properties   struct {
		Level verify.Level `json:"level"`
	} `json:"properties"`
}

type sarifLocation struct {
	Physical struct {
		Artifact struct {
			URI string `json:"uri"`
		} `json:"artifactLocation"`
		Region struct {
			StartLine int `json:"startLine"`
			EndLine   int `json:"endLine"`
		} `json:"region"`
	} `json:"physicalLocation"`
}

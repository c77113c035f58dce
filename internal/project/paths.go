package project

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/internal/naming"
)

const (
	fixtureFolders = "testdata test_data test-data fixtures __fixtures__"
	copyFolders    = "node_modules third_party third-party"
	// assetFolders may hold a folder named vendor with copies of libraries.
	assetFolders = "assets static public resources js javascript javascripts css stylesheets"
	toolOutput   = ".git node_modules .venv venv .tox .nox __pycache__ site-packages .next .turbo"
	asideFolders = fixtureFolders + " " + copyFolders + " vendor fixture test tests example examples sample samples demo demos template templates " +
		"playground playgrounds doc docs website bench benches benchmark benchmarks fuzz target dist"
)

// Under reports whether file lies below a folder with one of the space-separated lower-case names.
func Under(file, names string) bool {
	for folder := range strings.SplitSeq(strings.ToLower(path.Dir(file)), "/") {
		if naming.Among(folder, names) {
			return true
		}
	}
	return false
}

// IsFixture reports whether a file is sample data, which may have any name and content.
func IsFixture(file string) bool { return Under(file, fixtureFolders) }

// IsVendored reports whether a file belongs to a copy of someone else's code.
// In a shop, app/vendor is the project's own, so a folder of that name counts only where copies are kept.
func IsVendored(file string) bool {
	folders := strings.Split(strings.ToLower(path.Dir(file)), "/")
	for i, folder := range folders {
		if naming.Among(folder, copyFolders) {
			return true
		}
		if folder != "vendor" {
			continue
		}
		namesHost := i+1 < len(folders) && strings.Contains(folders[i+1], ".")
		if i == 0 || namesHost || naming.Among(folders[i-1], assetFolders) {
			return true
		}
	}
	return false
}

// IsMinified reports whether a file's name says that it was compressed for browsers.
func IsMinified(file string) bool { return endsWith(file, ".min.js .min.mjs .min.css") }

// IsGenerated reports whether a file's name says that a tool wrote it.
func IsGenerated(file string) bool {
	return IsMinified(file) || endsWith(file, ".pb.go .pb.gw.go _pb2.py _pb2.pyi _pb2_grpc.py _pb.js _pb.ts .g.cs .Designer.cs")
}

// HasGeneratedMark reports whether a file's first lines say that a tool wrote it. Anyone can add such a line.
func HasGeneratedMark(text []byte) bool {
	const headerBytes = 400
	header := bytes.ToLower(text[:min(len(text), headerBytes)])
	return bytes.Contains(header, []byte("generated")) || bytes.Contains(header, []byte("do not edit"))
}

// IsLockfile reports whether a package manager wrote the file to pin versions.
func IsLockfile(file string) bool {
	const names = "package-lock.json npm-shrinkwrap.json pnpm-lock.yaml bun.lockb go.sum go.work.sum packages.lock.json gradle.lockfile"
	return path.Ext(file) == ".lock" || naming.Among(path.Base(file), names)
}

// IsAgentInstructions reports whether coding agents read the file as their standing instructions.
func IsAgentInstructions(file string) bool {
	const names = "agents.md agent.md claude.md claude.local.md gemini.md .cursorrules .windsurfrules .clinerules copilot-instructions.md"
	const folders = "/.cursor/rules/ /.windsurf/rules/ /.clinerules/ /.github/instructions/ /.claude/rules/"
	file = strings.ToLower(file)
	return naming.Among(path.Base(file), names) || anyWord(folders, func(folder string) bool { return strings.Contains("/"+file, folder) })
}

// IsToolOutput reports whether a folder of this name is one that tools fill in a checkout.
func IsToolOutput(name string) bool { return naming.Among(name, toolOutput) }

// IsAside reports whether a project in dir is a sample, a copy or test data, and not the product.
func IsAside(dir string) bool {
	return dir != "." && slices.ContainsFunc(strings.Split(strings.ToLower(dir), "/"), func(name string) bool {
		return strings.IndexAny(name, "._") == 0 || naming.Among(name, asideFolders)
	})
}

// InToolFolder reports whether a file lies in a folder at the root that belongs to an editor, a CI system or the like.
func InToolFolder(file string) bool {
	top, _, _ := strings.Cut(file, "/")
	return naming.Among(top, toolFolders)
}

// IsAboutProject tells, among documents, the manual and the usual notices from those that the product may serve.
func IsAboutProject(file string) bool {
	top, _, _ := strings.Cut(file, "/")
	name := strings.ToLower(path.Base(file))
	return naming.Among(top, proseFolders) || naming.Among(strings.TrimSuffix(name, path.Ext(name)), proseNames)
}

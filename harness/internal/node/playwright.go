package node

import (
	_ "embed"
	"slices"

	"github.com/nomarmy/nomarmy/harness/internal/files"
	"github.com/nomarmy/nomarmy/harness/internal/install"
	"github.com/nomarmy/nomarmy/internal/shell"
	"github.com/nomarmy/nomarmy/sandbox"
)

const playwrightPackage = "@playwright/test"

//go:embed chromium.js
var linkChromium string

// Playwright returns the ecosystem that gives Playwright's tests a Chromium.
func Playwright() install.Ecosystem {
	return install.Ecosystem{Programs: "playwright test-storybook vitest", Plan: planBrowser, Tests: browserTests, Example: "npx playwright test"}
}

func planBrowser(r install.Request) install.Plan {
	p := install.Plan{Env: map[string]string{"PLAYWRIGHT_BROWSERS_PATH": sandbox.DepsDir + "/playwright"}}
	inBrowser := declares(r, "@vitest/browser")+declares(r, "@vitest/browser-playwright") != ""
	if r.Scoped && len(r.Calls("vitest")) == len(r.Uses) && !inBrowser {
		return install.Plan{}
	}
	users := dependents(r, playwrightPackage)
	if len(users) == 0 || !r.Contract.Environment.Node.InstallEnabled() {
		p.Notes = append(p.Notes, "no browser is installed, since "+playwrightPackage+" is not")
		return p
	}
	p.Require(sandbox.Tool{
		Name:  "chromium, or the system libraries that it needs",
		Check: `command -v chromium >/dev/null || { PATH=$PATH:/sbin; ldconfig -p | grep -q libnss3 && ldconfig -p | grep -q libgbm; }`,
		// Debian's browser brings the libraries that Playwright's own build needs too.
		Install: install.Apt("chromium", "fonts-liberation"),
	})
	prepared := map[string]bool{}
	for _, w := range chosen(r) {
		for dir := range w.needs(r) {
			prepared[dir] = true
		}
	}
	for _, user := range slices.DeleteFunc(users, func(user workspace) bool { return !prepared[user.dir] }) {
		node := "node"
		if user.manager.name == install.YarnBerry {
			node = "yarn node"
		}
		p.Add(install.Step{
			Name: "playwright install chromium", Manager: user.manager.name, Phase: install.Build, Optional: true, Dir: user.dir,
			Script: user.manager.preamble() + user.manager.exec("playwright install chromium") + " ||\n" + node + " -e " + shell.Quote(linkChromium),
		})
	}
	return p
}

// exec runs a dependency's command.
func (m manager) exec(command string) string {
	switch m.name {
	case install.YarnBerry, install.Yarn:
		return "yarn " + command
	case install.PNPM:
		return "pnpm exec " + command
	case install.Bun:
		return "bun run " + command
	}
	return "npx " + command
}

func browserTests(r install.Request) (commands []string) {
	configured := files.Dirs(r.Find("playwright.config.*"))
	for _, user := range dependents(r, playwrightPackage) {
		if len(configured) == 0 || slices.Contains(configured, user.dir) {
			commands = append(commands, shell.In(user.dir, user.manager.exec("playwright test")))
		}
	}
	return commands
}

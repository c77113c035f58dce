package rules

import (
	"context"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/config"
)

// IdlePatterns lists the patterns of the checkout's protecting rules that select no file.
func (s Source) IdlePatterns(ctx context.Context) ([]config.Pattern, error) {
	rules, err := s.Head(ctx)
	if err != nil {
		return nil, err
	}
	var patterns []config.Pattern
	for _, rule := range rules.Contract.Trust.Sensitive {
		patterns = append(patterns, rule.Paths...)
	}
	for _, rule := range rules.Contract.Rules {
		patterns = append(patterns, rule.Paths...)
	}
	if len(patterns) == 0 {
		return nil, nil
	}
	list := []string{"ls-files", "-z", "--cached", "--others", "--exclude-standard"}
	if s.Git.WorkTree == "" {
		list = []string{"ls-tree", "-z", "-r", "--name-only", "HEAD"}
	}
	out, err := s.Git.Output(ctx, list...)
	files := strings.Split(string(out), "\x00")
	return slices.DeleteFunc(patterns, func(p config.Pattern) bool { return slices.ContainsFunc(files, p.Guards) }), err
}

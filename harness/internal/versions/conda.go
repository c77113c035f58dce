package versions

import (
	"fmt"
	"strconv"
	"strings"
)

// OfMajor returns a conda match spec for the allowed releases of the first of the majors that has any, else of the newest that does.
// Ranges that allow a major's latest release give the same spec, and so share one download.
func (s Set) OfMajor(name string, majors ...int) string {
	if len(s) > 0 {
		majors = append(majors, s[len(s)-1].To/1000)
	}
	for _, major := range majors {
		within := s.And(Set{{major * 1000, major*1000 + lastMinor}})
		if len(within) == 0 {
			continue
		}
		if last := within[len(within)-1]; last.To%1000 < lastMinor {
			return fmt.Sprintf("%s>=%d.%d,<%d.%d", name, major, last.From%1000, major, last.To%1000+1)
		}
		return fmt.Sprintf("%s=%d", name, major)
	}
	return name
}

// OfMinor returns a conda match spec for the first of the releases, such as 3.12, that is allowed, else for the newest range that is.
func (s Set) OfMinor(name string, releases ...string) string {
	for _, release := range releases {
		if s.And(Parse(release)) != nil {
			return name + "=" + release
		}
	}
	if len(s) == 0 {
		return name
	}
	last := s[len(s)-1]
	return fmt.Sprintf("%s>=%d.%d,<%d.%d", name, last.From/1000, last.From%1000, last.To/1000, last.To%1000+1)
}

// Major returns the first number in text, such as the 12 of "^12.1" or the 21 of "temurin-21.0.2", or 0.
func Major(text string) int {
	numbers := strings.FieldsFunc(text, func(c rune) bool { return c < '0' || c > '9' })
	major, _ := strconv.Atoi(append(numbers, "")[0])
	return major
}

// Check returns a shell test that the "major.minor" which command prints is allowed.
func (s Set) Check(command string) string {
	return "v=$(" + command + ` | awk -F. '{ print $1 * 1000 + $2; exit }') && [ -n "$v" ] && [ $((` + s.Test() + ")) = 1 ]"
}

// String writes the set as a reader would, such as "8.1 to 8.3".
func (s Set) String() string {
	var parts []string
	for _, span := range s {
		part := fmt.Sprintf("%d.%d", span.From/1000, span.From%1000)
		switch {
		case span.To/1000 == lastMajor:
			part = ">=" + part
		case span.To%1000 == lastMinor:
			part += fmt.Sprintf(" to %d.x", span.To/1000)
		case span.To != span.From:
			part += fmt.Sprintf(" to %d.%d", span.To/1000, span.To%1000)
		}
		parts = append(parts, part)
	}
	return strings.Join(parts, " or ")
}

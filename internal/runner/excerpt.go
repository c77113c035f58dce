package runner

import "slices"

// Build tools and package managers end with advice, a summary or a stack. The error comes before that.
var (
	errorHeading = pattern(`^\* What went wrong:$|^\[ERROR\] COMPILATION ERROR`)
	errorStart   = pattern(`^(\[ERROR\] \S|ERROR: |error(\[E\d+\])?: |npm (error|ERR!) |\s*ERR_PNPM_|\S+:\d+(:\d+)?: (fatal )?error: )`)
)

// Excerpt chooses the lines of a failed command's output to quote: from its first error on, or else the last ones.
func Excerpt(lines []string, most int) []string {
	start := max(0, len(lines)-most)
	isError := func(line string) bool { return errorHeading().MatchString(line) || errorStart().MatchString(line) }
	if i := slices.IndexFunc(lines[:start], isError); i >= 0 {
		start = i
		if errorHeading().MatchString(lines[i]) {
			start++
		}
	}
	return lines[start:min(start+most, len(lines))]
}

package secrets

// Shapes gives the pattern of each provider's token that the upstream rules lack, by its prefix.
func Shapes() map[string]string {
	patterns := map[string]string{}
	for _, s := range newerShapes {
		patterns[s.prefix] = s.rest
	}
	return patterns
}

package detector

// A subject is what a check is attached to, if that is not its whole unit.
type subject struct {
	kind subjectKind
	name string
}

type subjectKind uint8

const (
	wholeUnit subjectKind = iota
	// onRoute is a route or a mount point, by its verb and path, and onAction a method of a controller.
	onRoute
	onAction
	// onRouter is every route of a router.
	onRouter
	// onPath is a route that is declared by its options.
	onPath
	onProcedure
	// onMatcher is the paths that a rule of a security configuration matches.
	onMatcher
	// onOption is the call that takes an option, and onList a list of places that need no check.
	onOption
	onList
)

// named returns a subject of this kind, or the whole unit if there is no name.
func (k subjectKind) named(name string) subject {
	if name == "" {
		return subject{}
	}
	return subject{k, name}
}

func (s subject) isWhole() bool { return s.kind == wholeUnit }

// String spells the subject for a fingerprint, so it has to stay as it is.
func (s subject) String() string {
	switch s.kind {
	case onRouter:
		return "router" + s.name
	case onPath:
		return "path " + s.name
	case onProcedure:
		return "procedure " + s.name
	case onOption:
		return "option " + s.name
	}
	return s.name
}

// holds reports whether the unit has the route or the action that a subject names.
func (u *unit) holds(s subject) bool {
	if u.subjects == nil {
		u.subjects = map[subject]bool{}
		for _, c := range u.model() {
			u.subjects[c.subject] = u.subjects[c.subject] || len(c.refuses) == 0
		}
		for _, method := range u.source.units {
			u.subjects[onAction.named(method.name)] = true
		}
	}
	return u.subjects[s] || s.kind == onRouter || s.kind == onMatcher || s.kind == onPath && u.mentioned(s.name)
}

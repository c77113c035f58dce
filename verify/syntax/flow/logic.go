package flow

import "math"

// A Formula is a Boolean function of atoms, within one [Logic]. Two that mean the same are equal.
type Formula int32

// The constant formulas, in every Logic.
const (
	False Formula = iota
	True
)

// maxOperations bounds the work of one Logic. See [Logic.Exhausted].
const maxOperations = 200_000

// A Logic holds formulas, as a reduced ordered binary decision diagram. Its zero value is ready for use.
type Logic struct {
	atoms     map[string]int32
	keys      []string
	decisions []decision
	unique    map[decision]Formula
	computed  map[[3]Formula]Formula
}

// A decision is high if its atom holds, and low if not. Later atoms lie nearer the root,
// so that adding one more test to a path's condition takes one step.
type decision struct {
	atom      int32
	high, low Formula
}

// Exhausted reports whether the formulas grew too large. Those made since mean nothing.
func (l *Logic) Exhausted() bool { return len(l.computed) >= maxOperations }

// Atom returns the formula that holds when the thing named by key does.
func (l *Logic) Atom(key string) Formula {
	if l.atoms == nil {
		l.atoms, l.unique, l.computed = map[string]int32{}, map[decision]Formula{}, map[[3]Formula]Formula{}
		l.decisions = []decision{{atom: math.MinInt32}, {atom: math.MinInt32}}
	}
	atom, known := l.atoms[key]
	if !known {
		atom = int32(len(l.keys))
		l.atoms[key], l.keys = atom, append(l.keys, key)
	}
	return l.decide(decision{atom, True, False})
}

// Not returns the opposite of f.
func (l *Logic) Not(f Formula) Formula { return l.choose(f, False, True) }

// And holds when a and b do.
func (l *Logic) And(a, b Formula) Formula { return l.choose(a, b, False) }

// Or holds when a or b does.
func (l *Logic) Or(a, b Formula) Formula { return l.choose(a, True, b) }

// Implies reports whether b holds whenever a does.
func (l *Logic) Implies(a, b Formula) bool { return l.choose(a, b, True) == True }

// Forget returns what f says of the other atoms, once those whose keys match may have any value.
func (l *Logic) Forget(f Formula, matches func(key string) bool) Formula {
	done := map[Formula]Formula{False: False, True: True}
	var forget func(Formula) Formula
	forget = func(f Formula) Formula {
		if result, known := done[f]; known {
			return result
		}
		d := l.decisions[f]
		d.high, d.low = forget(d.high), forget(d.low)
		if matches(l.keys[d.atom]) {
			done[f] = l.Or(d.high, d.low)
		} else {
			done[f] = l.decide(d)
		}
		return done[f]
	}
	return forget(f)
}

// Atoms lists the keys of the atoms on which f depends.
func (l *Logic) Atoms(f Formula) []string {
	var keys []string
	seen := map[string]bool{}
	l.Forget(f, func(key string) bool {
		if !seen[key] {
			seen[key], keys = true, append(keys, key)
		}
		return false
	})
	return keys
}

// choose is "if test then high else low".
func (l *Logic) choose(test, high, low Formula) Formula {
	switch {
	case test == True || high == low:
		return high
	case test == False:
		return low
	case high == True && low == False:
		return test
	}
	key := [3]Formula{test, high, low}
	if result, known := l.computed[key]; known || l.Exhausted() {
		return result
	}
	atom := max(l.decisions[test].atom, l.decisions[high].atom, l.decisions[low].atom)
	t, h, o := l.split(test, atom), l.split(high, atom), l.split(low, atom)
	result := l.decide(decision{atom, l.choose(t.high, h.high, o.high), l.choose(t.low, h.low, o.low)})
	l.computed[key] = result
	return result
}

func (l *Logic) split(f Formula, atom int32) decision {
	if d := l.decisions[f]; d.atom == atom {
		return d
	}
	return decision{atom, f, f}
}

func (l *Logic) decide(d decision) Formula {
	if d.high == d.low {
		return d.high
	}
	f, known := l.unique[d]
	if !known {
		f = Formula(len(l.decisions))
		l.unique[d], l.decisions = f, append(l.decisions, d)
	}
	return f
}

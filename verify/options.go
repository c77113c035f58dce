package verify

// Options say how a change is verified.
type Options struct {
	// Profile names the verification profile. The default is the only one, else quick.
	Profile string `json:"profile,omitempty"`
	// Full makes the profile named full the default, where the contract has one.
	Full bool `json:"full,omitempty"`
	// Refactor declares that behaviour is unchanged. Verification then has to
	// pass with no test added, changed or deleted, and there is no revert check.
	Refactor bool `json:"refactor,omitempty"`
	// NoRegression leaves the revert check out, where the contract allows that.
	NoRegression bool `json:"noRegression,omitempty"`
}

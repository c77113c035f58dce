package verify

// Interrupted is the error of a verification whose context ended. It wraps the context's error.
type Interrupted struct {
	// Report has what had been established by then, and no verdict.
	Report *Report
	Cause  error
}

// Error gives the cause.
func (e *Interrupted) Error() string { return e.Cause.Error() }

// Unwrap gives the cause.
func (e *Interrupted) Unwrap() error { return e.Cause }

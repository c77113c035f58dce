// Package together runs the two sides of a comparison at once.
package together

// Run returns when both have. A panic of either is the caller's, so that it can be recovered.
func Run(first, second func()) {
	done := make(chan any, 1)
	go func() {
		defer func() { done <- recover() }()
		first()
	}()
	second()
	if cause := <-done; cause != nil {
		panic(cause)
	}
}

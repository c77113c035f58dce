// Package e2e tests the whole product through its SDK, with real git and real sandboxes.
package e2e

package verify

import "github.com/nomarmy/nomarmy/internal/project"

// A Role says what a file is for.
type Role string

// The roles.
const (
	// Production is all that has no other role: code, and the data that it reads.
	Production Role = "production"
	// Test covers tests with their helpers, fixtures and snapshots.
	Test          Role = "test"
	Documentation Role = "documentation"
	// Configuration covers manifests, lockfiles and the settings of tools and CI.
	Configuration Role = "configuration"
)

// Classify gives the role of a path, by the conventions of its ecosystem.
func Classify(file string) Role { return Role(project.RoleOf(file)) }

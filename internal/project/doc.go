// Package project reads what a repository declares: what each path is for, its manifests and lockfiles, and its CI steps.
//
// Each format has one parser here, and no other package reads it. [ParseManifest] asks any of them which dependencies
// it declares. The package runs nothing, and builds without cgo.
package project

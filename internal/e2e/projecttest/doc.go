// Package projecttest holds the tests of the project as a whole: its import
// rules, its manual and its ways to be installed.
package projecttest

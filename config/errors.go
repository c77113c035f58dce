package config

import (
	"errors"

	"github.com/nomarmy/nomarmy/internal/strictyaml"
)

// An Error is one problem in a file.
type Error struct {
	File string `json:"file"`
	// Line is 0 for a problem of the whole file.
	Line    int    `json:"line"`
	Message string `json:"message"`
}

// Error gives file:line: message.
func (e *Error) Error() string { return (*strictyaml.Error)(e).Error() }

// Errors is every problem that was found, in the order of the lines.
type Errors []*Error

// Error gives one problem a line.
func (e Errors) Error() string {
	if len(e) == 0 {
		return ""
	}
	return errors.Join(e.Unwrap()...).Error()
}

// Unwrap lets errors.As find the first [Error].
func (e Errors) Unwrap() []error {
	all := make([]error, len(e))
	for i, problem := range e {
		all[i] = problem
	}
	return all
}

// loaded gives a loader's problems the type that a caller can name.
func loaded[T any](value *T, err error) (*T, error) {
	problems, ok := errors.AsType[strictyaml.Errors](err)
	if !ok {
		return value, err
	}
	named := make(Errors, len(problems))
	for i, problem := range problems {
		named[i] = (*Error)(problem)
	}
	return nil, named
}

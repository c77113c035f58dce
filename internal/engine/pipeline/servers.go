package pipeline

import (
	"context"
	"errors"

	"github.com/nomarmy/nomarmy/internal/engine/machine"
	"github.com/nomarmy/nomarmy/sandbox"
	"github.com/nomarmy/nomarmy/sandbox/services"
	"github.com/nomarmy/nomarmy/verify"
)

// prepareBeside prepares an environment that can run the services. Where no engine can run their images, packages stand in.
func (v *Verification) prepareBeside(ctx context.Context, recipe sandbox.Recipe, beside *verify.Surroundings) (machine.Prepared, error) {
	recipe.Containers = services.Images(beside.Services)
	environment, err := v.pipeline.Machine.Prepare(ctx, recipe)
	if len(recipe.Containers) == 0 || !errors.Is(err, sandbox.ErrUnavailable) {
		return environment, err
	}
	standIns, whole := services.WithoutEngine(beside.Services)
	if !whole {
		return environment, err
	}
	recipe.Containers, recipe.Servers = nil, standIns.Servers
	if environment, err = v.pipeline.Machine.Prepare(ctx, recipe); err == nil {
		beside.Services, v.notes = standIns.Services, append(v.notes, standIns.Notes...)
	}
	return environment, err
}

// Package validators runs the configured judges on a change.
package validators

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"

	"github.com/nomarmy/nomarmy/config"
	"github.com/nomarmy/nomarmy/internal/agent/model"
	"github.com/nomarmy/nomarmy/internal/agent/subscription"
	"github.com/nomarmy/nomarmy/trust"
	"github.com/nomarmy/nomarmy/trust/judge"
	"github.com/nomarmy/nomarmy/verify"
)

// Validators are read anew for each use. They are safe for concurrent use.
type Validators struct {
	// ConfigDir holds validators.yml.
	ConfigDir string
	// Own, if set, makes the trust judgment in the validators' place.
	Own trust.Judge

	jev keptJev
}

// Judge is the judge for [trust.JudgeBrief] and [trust.Judgment]:
// Own, else the first of the operator's validators, else nil.
func (v *Validators) Judge() trust.Judge {
	if v.Own != nil {
		return v.Own
	}
	if panel := v.Panel(); panel != nil {
		return panel[0].Judge
	}
	return nil
}

// Check is the trust judgment. It looks for its judge only when it runs.
func (v *Validators) Check() verify.Check {
	return verify.Check{Name: "judgment", Run: func(ctx context.Context, change *verify.Change) ([]verify.Finding, error) {
		if judge := v.Judge(); judge != nil {
			return trust.Judgment(judge).Run(ctx, change)
		}
		return nil, nil
	}}
}

// settings reads validators.yml anew. Without that file, it costs one system call.
func (v *Validators) settings() (*config.Global, error) {
	if _, err := os.Stat(filepath.Join(v.ConfigDir, "validators.yml")); errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return &config.Global{}, nil
	}
	return config.LoadGlobal(v.ConfigDir)
}

// Panel lists the validators that are on.
func (v *Validators) Panel() (panel judge.Panel) {
	global, err := v.settings()
	if err != nil {
		return judge.Panel{{Name: "the validators", Judge: judge.Unavailable(err), Runs: func(config.ValidatorCheck) bool { return true }}}
	}
	add := func(name string, runs func(config.ValidatorCheck) bool, j trust.Judge, err error) {
		if err != nil {
			j = judge.Unavailable(err)
		}
		panel = append(panel, judge.Member{Name: name, Judge: j, Runs: runs})
	}
	if settings := global.Validators.Jev; settings.On() {
		j, err := v.jev.get(settings, v.ConfigDir)
		add("Jev", settings.Runs, j, err)
	}
	if settings := global.Validators.Judge; settings.On() {
		j, err := agentJudge(global, settings)
		add("the judge", settings.Runs, j, err)
	}
	return panel
}

// A keptJev lasts while its settings do, so that it remembers a failure from one job to the next.
type keptJev struct {
	mu       sync.Mutex
	settings [4]string
	jev      *judge.Jev
}

func (k *keptJev) get(settings *config.Jev, dir string) (*judge.Jev, error) {
	key, err := jevKey(settings, dir)
	if err != nil {
		return nil, err
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	if wanted := [4]string{settings.Endpoint, key, settings.Model, fmt.Sprint(settings.Price)}; k.jev == nil || k.settings != wanted {
		k.settings = wanted
		if k.jev, err = judge.NewJev(settings.Endpoint, key, settings.Model); err == nil {
			k.jev.Price = settings.Price
		}
	}
	return k.jev, err
}

func jevKey(settings *config.Jev, dir string) (string, error) {
	if key := strings.TrimSpace(os.Getenv(settings.KeyEnv)); key != "" {
		return key, nil
	}
	if settings.KeyFile == "" {
		return "", fmt.Errorf("the variable %s, which holds Jev's key, is not set", settings.KeyEnv)
	}
	path, err := config.HostPath(settings.KeyFile, dir)
	if err != nil {
		return "", err
	}
	key, err := os.ReadFile(path)
	return strings.TrimSpace(strings.TrimPrefix(string(key), "\ufeff")), err
}

func agentJudge(global *config.Global, settings *config.Judge) (judge.Model, error) {
	agent, err := global.Agent(settings.Agent)
	if err != nil {
		return nil, err
	}
	name, err := config.ChooseModel(settings.Model, config.Role{}, agent)
	if err != nil {
		return nil, err
	}
	if agent.Kind == config.AgentSubscription {
		// Trusting an agent's tools with a task is not trusting them with a stranger's change.
		agent.AllowHostTools = settings.HostTools
		program, err := subscription.Find(agent, name)
		return program.Ask, err
	}
	client, err := model.New(agent, name)
	return func(ctx context.Context, system, message string) (string, error) {
		var spent model.Usage
		defer func() { model.Charge(ctx, spent) }()
		return client.Ask(ctx, system, message, &spent)
	}, err
}

// Metered reports whether a validator costs dollars.
func (v *Validators) Metered() bool {
	global, err := v.settings()
	if err != nil {
		return false
	}
	configured := global.Validators
	return configured.Jev.On() || configured.Judge.On() && global.Agents[configured.Judge.Agent].Kind == config.AgentAPI
}

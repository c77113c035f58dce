package pipeline

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/config"
	"github.com/nomarmy/nomarmy/verify"
)

// access turns the operator's policy into a grant, which is nil where it allows no host.
func (v *Verification) access() (*verify.Access, error) {
	policy, whole := v.pipeline.Network.Narrow(v.local.VerificationNetwork)
	if !whole {
		v.notes = append(v.notes, "verification_network was widened after nomArmy started, and what was added counts only after a restart")
	}
	access := &verify.Access{Allow: policy.Destinations(), Credentials: map[string]string{}, KeepOutput: policy.KeepOutput}
	for _, name := range slices.Sorted(maps.Keys(policy.Env)) {
		source := policy.Env[name]
		if access.Credentials[name] = os.Getenv(source); strings.TrimSpace(access.Credentials[name]) == "" {
			return nil, fmt.Errorf("verification_network takes %s from the variable %s, which is missing or empty", name, source)
		}
	}
	services := v.Contract.Environment.Services
	for _, name := range slices.Sorted(maps.Keys(services)) {
		if services[name].External() && v.Plan.Profile.NeedsServices() {
			if err := reachable(services[name], access); err != nil {
				return nil, fmt.Errorf("the service %s lies outside the sandbox, and %w", name, err)
			}
		}
	}
	if len(access.Allow) == 0 {
		return nil, nil
	}
	return access, nil
}

func (v *Verification) noteAccess(network verify.Network) {
	if len(network.Allow) == 0 {
		return
	}
	message := "the tests were allowed to reach " + strings.Join(network.Allow, ", ")
	if len(network.Credentials) > 0 {
		message += ", with the credentials " + strings.Join(network.Credentials, ", ")
	}
	v.Issues = append(v.Issues, verify.Finding{Kind: verify.KindNetworkAccess, Level: verify.Info, Message: message})
}

// reachable never reads a host variable that the contract names, and never quotes one.
func reachable(service config.Service, access *verify.Access) error {
	endpoint, shown := service.Endpoint, service.Endpoint
	if service.Source == config.SourceRemote {
		if endpoint, shown = access.Credentials[service.EndpointEnv], "the address in "+service.EndpointEnv; endpoint == "" {
			return fmt.Errorf("verification_network.env in %s has to give %s", config.LocalFile, service.EndpointEnv)
		}
	}
	if !strings.Contains(endpoint, "://") {
		endpoint = "https://" + endpoint
	}
	address, err := url.Parse(strings.TrimSpace(endpoint))
	if err != nil {
		return errors.New(shown + " is neither a URL nor host:port")
	}
	port, proxied := map[string]string{"http": "80", "ws": "80", "https": "443", "wss": "443"}[address.Scheme]
	switch {
	case !proxied:
		return errors.New("only HTTP and WebSocket clients can use the proxy: run it as an image or a process")
	case !slices.Contains(access.Allow, net.JoinHostPort(strings.ToLower(address.Hostname()), cmp.Or(address.Port(), port))):
		return fmt.Errorf("verification_network.allow in %s does not list %s", config.LocalFile, shown)
	}
	return nil
}

// Package artifact holds the agents that are built into the provider, and the script that installs one.
package artifact

import (
	"crypto/sha256"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"sync"
)

//go:embed agents
var embedded embed.FS

// Architectures lists the Linux architectures that there is an agent for.
var Architectures = []string{"amd64", "arm64"}

// ErrNotBuilt is a provider that was compiled before its agents.
var ErrNotBuilt = errors.New("this provider was built without its agents; build it with `make build` or `make install`, " +
	"or run `make agents` before `go build`")

// Ref names an agent binary by its content.
type Ref struct{ Arch, SHA256 string }

func (r Ref) String() string { return fmt.Sprintf("heat-agent/linux-%s@sha256:%s", r.Arch, r.SHA256) }

var refPattern = regexp.MustCompile(`^heat-agent/linux-([a-z0-9]{1,16})@sha256:([0-9a-f]{64})$`)

// ParseRef reads what Ref.String wrote.
func ParseRef(text string) (Ref, error) {
	match := refPattern.FindStringSubmatch(text)
	if match == nil {
		return Ref{}, errors.New("must be the artifact of a heat_agent data source, such as data.heat_agent.linux.artifact")
	}
	return Ref{match[1], match[2]}, nil
}

// Agent is one embedded binary.
type Agent struct {
	Ref
	Binary []byte
}

// loaded is filled on first use, so that the linker leaves the agents out of a program that never calls Load.
var loaded struct {
	sync.Mutex
	agents []Agent
}

// Load returns the embedded agent for an architecture.
func Load(arch string) (Agent, error) {
	if !slices.Contains(Architectures, arch) {
		return Agent{}, fmt.Errorf("there is no agent for the architecture %q", arch)
	}
	loaded.Lock()
	defer loaded.Unlock()
	for _, agent := range loaded.agents {
		if agent.Arch == arch {
			return agent, nil
		}
	}
	agent, err := load(embedded, arch)
	if err == nil {
		loaded.agents = append(loaded.agents, agent)
	}
	return agent, err
}

func load(files fs.FS, arch string) (Agent, error) {
	binary, err := fs.ReadFile(files, "agents/heat-agent-linux-"+arch)
	if err != nil {
		return Agent{}, ErrNotBuilt
	}
	return Agent{Ref{arch, fmt.Sprintf("%x", sha256.Sum256(binary))}, binary}, nil
}

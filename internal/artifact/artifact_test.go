package artifact

import (
	"errors"
	"os/exec"
	"strings"
	"testing"
	"testing/fstest"
)

func TestAProviderWithoutAgentsSaysHowToBuildThem(t *testing.T) {
	if _, err := load(fstest.MapFS{}, "amd64"); !errors.Is(err, ErrNotBuilt) || !strings.Contains(err.Error(), "make agents") {
		t.Errorf("got %v", err)
	}
}

func TestAReferenceNamesItsContent(t *testing.T) {
	agent, _ := load(fstest.MapFS{"agents/heat-agent-linux-arm64": {Data: []byte("abc")}}, "arm64")
	const want = "heat-agent/linux-arm64@sha256:ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"
	if parsed, err := ParseRef(want); err != nil || parsed != agent.Ref || agent.String() != want {
		t.Errorf("got %v and %v, %v", agent.Ref, parsed, err)
	}
	if _, err := ParseRef(want + "\n"); err == nil {
		t.Error("text after the digest was accepted")
	}
}

func TestValuesStayTextInTheBootScript(t *testing.T) {
	const awkward = "it's $(exit 1) `x` \\ '@SETTINGS@' @START@\nEND_OF_START"
	head, _, _ := strings.Cut(Boot{Config: awkward, CAPEM: awkward, AgentURL: `http://m/a "b"'c`}.Script(), "\nmkdir -p /etc/heat-agent\n")
	got, err := exec.Command("sh", "-c", head+"\n"+`eval "$settings"; printf '%s|%s|%s' "$config" "$ca_pem" "$agent_url"`).CombinedOutput()
	if want := awkward + "|" + awkward + "|http://m/a%20%22b%22'c"; err != nil || string(got) != want {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}

func TestNoValueEndsThePythonStringInUserData(t *testing.T) {
	const quotes = `""" """" """""`
	if got := strings.Count(Boot{Config: quotes, CAPEM: quotes, Environment: map[string]string{"A": quotes}}.UserData(), `"""`); got != 2 {
		t.Errorf("three quotes stand in %d places", got)
	}
}

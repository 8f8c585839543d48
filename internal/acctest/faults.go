package acctest

import (
	"hash/fnv"
	"math/rand/v2"
	"net/http"
	"os"
	"strconv"
	"strings"
	"testing"
)

// Fault is what a Proxy does to one request.
type Fault string

// These faults keep the request from the service.
const (
	NoFault     Fault = ""
	ServerError Fault = "5xx"
	RateLimited Fault = "429"
	Reset       Fault = "reset"
	Stall       Fault = "stall"
	// Expired has the service refuse the request's token from now on. A signed URL is refused once.
	Expired Fault = "expired token"
)

// With these faults the service acts on the request, and the client does not learn of it.
const (
	ReplyReset   Fault = "reply reset"
	ReplyError   Fault = "reply replaced by a 5xx"
	ReplyCut     Fault = "reply cut short"
	ReplyStalled Fault = "reply stalled"
	// Late fails the request at once, and hands it to the service only when its repeat arrives.
	Late Fault = "late"
)

// The routes through a Proxy. ToSwiftFromNode is the one that signed URLs take.
const (
	ToKeystone      = "Keystone"
	ToHeat          = "Heat"
	ToSenlin        = "Senlin"
	ToSwift         = "Swift"
	ToSwiftFromNode = "Swift from a node"
)

// Call is a request, as a Rule sees it.
type Call struct {
	Route, Method, Path string
	Body                []byte
}

// IsWrite reports whether the provider is changing something.
func (c Call) IsWrite() bool {
	reads := c.Method == http.MethodGet || c.Method == http.MethodHead || strings.HasSuffix(c.Path, "/preview") || strings.HasSuffix(c.Path, "/validate")
	return !reads && c.Route != ToKeystone && c.Route != ToSwiftFromNode
}

// Rule chooses a request's fault. A Proxy asks about one request at a time.
type Rule func(Call) Fault

// Seeds returns the seeds for a test: the first alone, or as many as HEAT_TEST_SEEDS says, from HEAT_TEST_FIRST_SEED on.
func Seeds(t testing.TB) []uint64 {
	t.Helper()
	setting := func(name string) uint64 {
		if os.Getenv(name) == "" {
			return 1
		}
		value, err := strconv.ParseUint(os.Getenv(name), 10, 32)
		if err != nil || value == 0 {
			t.Fatalf("%s must be a positive number", name)
		}
		return value
	}
	var seeds []uint64
	for i := range setting("HEAT_TEST_SEEDS") {
		seeds = append(seeds, setting("HEAT_TEST_FIRST_SEED")+i)
	}
	return seeds
}

// RandomFaults fails a share of all requests. Each method on each route has its own sequence, so that the
// number of polls, which depends on timing, does not move the faults among the writes.
func RandomFaults(seed uint64, share float64) Rule {
	quick := []Fault{ServerError, RateLimited, Reset, Expired, ReplyReset, ReplyError, ReplyCut}
	slow := []Fault{Stall, ReplyStalled}
	sequences := map[string]*rand.Rand{}
	return func(call Call) Fault {
		key := call.Method + call.Route
		if sequences[key] == nil {
			digest := fnv.New64a()
			digest.Write([]byte(key))
			sequences[key] = rand.New(rand.NewPCG(seed, digest.Sum64()))
		}
		random := sequences[key]
		switch {
		case random.Float64() >= share:
			return NoFault
		case random.IntN(10) == 0:
			return slow[random.IntN(len(slow))]
		}
		return quick[random.IntN(len(quick))]
	}
}

// NthWrite matches one write, counted from 1. It skips the clearing of a run's objects, which would crowd out the rest.
func NthWrite(n int) func(Call) bool {
	return func(call Call) bool {
		if !call.IsWrite() || call.Method == http.MethodDelete && strings.Contains(call.Path, "/run-") {
			return false
		}
		n--
		return n == 0
	}
}

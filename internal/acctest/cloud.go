package acctest

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// Offsets of the lab's services from its first port.
const (
	KeystonePort = iota
	HeatPort
	CFNPort
	SenlinPort
	SwiftPort
	RadosGWPort

	// BareSwiftPort has no temp URL middleware.
	BareSwiftPort = 18
	// TenantedRadosGWPort has implicit tenants, and no account in its URL.
	TenantedRadosGWPort = 19
	// ReplicatedSwiftPort has three replicas.
	ReplicatedSwiftPort = 39
	// S3Port is SeaweedFS.
	S3Port = 40
)

// Service is a service that not every cloud of the lab has.
type Service string

// The table clouds says which cloud has which.
const (
	Senlin      Service = "Senlin"
	Nova        Service = "Nova"
	ConfigQuota Service = "quota of software configs"
	RadosGW     Service = "RadosGW"
	Swift       Service = "native Swift"
	// ReplicatedSwift is also Swift.
	ReplicatedSwift Service = "Swift with three replicas"
	// SwiftAPI is Swift or RadosGW in the catalog. A cloud has that or S3, which is SeaweedFS.
	SwiftAPI Service = "object store in its catalog"
	S3       Service = "SeaweedFS"
)

// labCloud is one region of one of the two labs.
type labCloud struct {
	region    string
	storePort int
	services  []Service
}

var clouds = map[string]labCloud{
	"swift":      {"RegionOne", SwiftPort, []Service{SwiftAPI, Swift, Senlin, Nova}},
	"ceph":       {"Ceph", RadosGWPort, []Service{SwiftAPI, RadosGW, Senlin, Nova}},
	"replicated": {"Replicated", ReplicatedSwiftPort, []Service{SwiftAPI, Swift, ReplicatedSwift, Senlin}},
	"newer":      {"RegionOne", SwiftPort, []Service{SwiftAPI, Swift, ConfigQuota}},
	"newer-ceph": {"Ceph", RadosGWPort, []Service{SwiftAPI, RadosGW, ConfigQuota}},
	"s3":         {"S3", S3Port, []Service{S3, ConfigQuota}},
}

// cloud is the name that `make testacc CLOUD=...` chose.
func cloud() string { return cmp.Or(os.Getenv("LAB_CLOUD"), "swift") }

// Has reports whether the cloud has a service.
func Has(service Service) bool { return slices.Contains(clouds[cloud()].services, service) }

// Needs skips the test on a cloud that lacks the service.
func Needs(t testing.TB, service Service) {
	t.Helper()
	if !Has(service) {
		t.Skipf("the cloud %q has no %s", cloud(), service)
	}
}

// OnRadosGW reports whether the object store is RadosGW, and not Swift.
func OnRadosGW() bool { return Has(RadosGW) }

// Region returns the region that the tests work in.
func Region() string { return clouds[cloud()].region }

func labDir() string {
	return cmp.Or(os.Getenv("LAB_DIR"), filepath.Join(os.TempDir(), "openstack-lab"))
}

// Port returns the loopback port of one of the lab's services.
func Port(t testing.TB, offset int) int {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(labDir(), "port"))
	if err != nil {
		t.Fatalf("start the lab with `make lab`: %v", err)
	}
	first, err := strconv.Atoi(strings.TrimSpace(string(text)))
	Must(t, err)
	return first + offset
}

// StorePort returns the port of the region's object store.
func StorePort(t testing.TB) int {
	t.Helper()
	return Port(t, clouds[cloud()].storePort)
}

// AccountPath returns the path of the project's account in the region's object store.
func (p *Project) AccountPath() string {
	if OnRadosGW() {
		return "/swift/v1/AUTH_" + p.ID
	}
	return "/v1/AUTH_" + p.ID
}

func authURL(t testing.TB) string {
	return fmt.Sprintf("http://127.0.0.1:%d/v3", Port(t, KeystonePort))
}

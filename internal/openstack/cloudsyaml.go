package openstack

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/suggest"
)

// fileSettings reads the named cloud. Strongest first: its region's values, secure.yaml, clouds.yaml, its public profile.
// gophercloud's reader is not used: it ignores regions, and folds the user's domain and the project's into one.
func fileSettings(getenv func(string) string, name, blockRegion, environmentRegion string) (Settings, error) {
	cloud, err := findCloud(getenv, name)
	if err != nil {
		return Settings{}, err
	}
	region := cloud.selectRegion(blockRegion, environmentRegion)
	settings := authSettings(cloud.auth)
	settings.AuthType, settings.Region, settings.Interfaces = cloud.text("auth_type"), region, cloud.list("interface", "endpoint_type")

	path := func(written string) string {
		if rest, found := strings.CutPrefix(written, "~/"); found {
			return filepath.Join(homeDir(getenv), rest)
		}
		return written
	}
	var authorities string
	settings.Insecure, authorities = cloud.verification()
	settings.CACert, settings.ClientCert, settings.ClientKey = path(cmp.Or(cloud.text("cacert"), authorities)), path(cloud.text("cert")), path(cloud.text("key"))

	settings.services, settings.EndpointOverrides = map[string]endpointFilter{}, map[string]string{}
	for _, serviceType := range []string{Orchestration, ObjectStore, Clustering} {
		prefix := strings.ReplaceAll(serviceType, "-", "_") + "_"
		settings.services[serviceType] = endpointFilter{cloud.list(prefix + "region_name"), cloud.list(prefix+"interface", prefix+"endpoint_type")}
		if target := cloud.text(prefix+"endpoint_override", prefix+"endpoint", prefix+"service_type"); target != "" {
			settings.EndpointOverrides[serviceType], err = fillRegion(target, region)
			if err != nil {
				return Settings{}, fmt.Errorf("the %s endpoint of cloud %q %w", serviceType, name, err)
			}
		}
	}
	return settings, cloud.fault
}

func findCloud(getenv func(string) string, name string) (*cloudEntry, error) {
	cloud := &cloudEntry{}
	var known, read []string
	for _, file := range [][2]string{{"secure", getenv("OS_CLIENT_SECURE_FILE")}, {"clouds", getenv("OS_CLIENT_CONFIG_FILE")}} {
		if path := findFile(getenv, file[0], file[1]); path != "" {
			known, read = append(known, cloud.read(path, "clouds", name)...), append(read, path)
		}
	}
	slices.Sort(known)
	switch {
	case cloud.fault != nil:
		return nil, cloud.fault
	case len(read) == 0:
		return nil, fmt.Errorf("cloud %q needs a clouds.yaml, and there is none in: %s", name, strings.Join(searchDirs(getenv), ", "))
	case len(known) == 0:
		return nil, fmt.Errorf("%s has no entries under \"clouds:\"", strings.Join(read, " or "))
	case !slices.Contains(known, name):
		return nil, fmt.Errorf("there is no cloud %q in %s; %s", name, strings.Join(read, " or "), suggest.Hint(name, slices.Compact(known)))
	}
	profile := cmp.Or(cloud.text("profile"), cloud.text("cloud"))
	if profile == "" {
		return cloud, nil
	}
	path := findFile(getenv, "clouds-public", "")
	defined := path != "" && slices.Contains(cloud.read(path, "public-clouds", profile), profile)
	// The Python clients know many profiles by heart, so a missing one matters only if the address depends on it.
	if !defined && cloud.auth("auth_url") == "" && cloud.fault == nil {
		return nil, fmt.Errorf("cloud %q uses the profile %q, which no clouds-public.yaml defines; add it there, or give the cloud an auth_url", name, profile)
	}
	return cloud, nil
}

func searchDirs(getenv func(string) string) []string {
	dirs := []string{"."}
	if file := getenv("OS_CLIENT_CONFIG_FILE"); file != "" {
		dirs = []string{filepath.Dir(file), "."}
	}
	if xdg := getenv("XDG_CONFIG_HOME"); xdg != "" {
		dirs = append(dirs, filepath.Join(xdg, "openstack"))
	}
	if home := homeDir(getenv); home != "" {
		dirs = append(dirs, filepath.Join(home, ".config", "openstack"))
	}
	return append(dirs, "/etc/openstack")
}

func homeDir(getenv func(string) string) string { return cmp.Or(getenv("HOME"), getenv("USERPROFILE")) }

// findFile tries JSON last, so that an unrelated clouds.json in a module hides no clouds.yaml.
func findFile(getenv func(string) string, stem, explicit string) string {
	candidates := []string{explicit}
	var jsonFiles []string
	for _, dir := range searchDirs(getenv) {
		base := filepath.Join(dir, stem)
		candidates, jsonFiles = append(candidates, base+".yaml", base+".yml"), append(jsonFiles, base+".json")
	}
	for _, path := range append(candidates, jsonFiles...) {
		if _, err := os.Stat(path); err == nil {
			return path
		}
	}
	return ""
}

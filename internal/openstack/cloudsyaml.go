package openstack

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/bounded"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/charset"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/suggest"
)

const maxSettingsFileBytes = 4 << 20

// cloudEntry is one cloud in clouds.yaml, secure.yaml or clouds-public.yaml.
// gophercloud's reader is not used: it ignores regions, and folds the user's domain and the project's into one.
type cloudEntry struct {
	Auth         map[string]string `yaml:"auth"`
	AuthType     string            `yaml:"auth_type"`
	Profile      string            `yaml:"profile"`
	Cloud        string            `yaml:"cloud"`
	RegionName   string            `yaml:"region_name"`
	Regions      []regionEntry     `yaml:"regions"`
	Interface    string            `yaml:"interface"`
	EndpointType string            `yaml:"endpoint_type"`
	Verify       *bool             `yaml:"verify"`
	Insecure     *bool             `yaml:"insecure"`
	CACert       string            `yaml:"cacert"`
	Cert         string            `yaml:"cert"`
	Key          string            `yaml:"key"`
	HeatURL      string            `yaml:"orchestration_endpoint_override"`
	SwiftURL     string            `yaml:"object_store_endpoint_override"`
	SenlinURL    string            `yaml:"clustering_endpoint_override"`
}

type regionEntry struct {
	Name   string     `yaml:"name"`
	Values cloudEntry `yaml:"values"`
}

// UnmarshalYAML also takes a region given as a bare name.
func (r *regionEntry) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode {
		return node.Decode(&r.Name)
	}
	type plain regionEntry
	return node.Decode((*plain)(r))
}

// fileSettings reads the named cloud. Strongest first: its region's values, secure.yaml, clouds.yaml, its public profile.
func fileSettings(getenv func(string) string, name, blockRegion, environmentRegion string) (Settings, error) {
	entries, err := findEntries(getenv, name)
	if err != nil {
		return Settings{}, err
	}
	var fileRegion, firstRegion, authType string
	var regions []regionEntry
	for _, entry := range entries {
		fileRegion, authType = cmp.Or(fileRegion, entry.RegionName), cmp.Or(authType, entry.AuthType)
		regions = append(regions, entry.Regions...)
	}
	if len(regions) > 0 {
		firstRegion = regions[0].Name
	}
	region := cmp.Or(blockRegion, fileRegion, environmentRegion, firstRegion)
	if i := slices.IndexFunc(regions, func(r regionEntry) bool { return r.Name == region }); i >= 0 {
		entries = append([]cloudEntry{regions[i].Values}, entries...)
	}
	merged := cloudEntry{Auth: map[string]string{}}
	for _, entry := range slices.Backward(entries) {
		merged.overrideWith(entry)
	}
	settings := merged.settings(getenv)
	settings.Region = region
	switch strings.TrimPrefix(authType, "v3") {
	case "", "token":
	case "password":
		settings.Token, settings.Credential, settings.CredentialSecret = "", Ref{}, ""
	case "applicationcredential":
		settings.Token, settings.Password = "", ""
	default:
		return Settings{}, fmt.Errorf("cloud %q has auth_type %q; the provider signs in by password, token or application credential", name, authType)
	}
	return settings, nil
}

func findEntries(getenv func(string) string, name string) ([]cloudEntry, error) {
	var entries []cloudEntry
	var known, read []string
	for _, file := range [][2]string{{"secure", getenv("OS_CLIENT_SECURE_FILE")}, {"clouds", getenv("OS_CLIENT_CONFIG_FILE")}} {
		path := findFile(getenv, file[0], file[1])
		if path == "" {
			continue
		}
		entry, names, err := readEntry(path, "clouds", name)
		if err != nil {
			return nil, err
		}
		known, read = append(known, names...), append(read, path)
		if entry != nil {
			entries = append(entries, *entry)
		}
	}
	switch {
	case len(read) == 0:
		return nil, fmt.Errorf("cloud %q needs a clouds.yaml, and there is none in: %s", name, strings.Join(searchDirs(getenv), ", "))
	case len(known) == 0:
		return nil, fmt.Errorf("%s has no entries under \"clouds:\"", strings.Join(read, " or "))
	case len(entries) == 0:
		return nil, fmt.Errorf("there is no cloud %q in %s; %s", name, strings.Join(read, " or "), suggest.Hint(name, known))
	}
	last := entries[len(entries)-1]
	profile := cmp.Or(entries[0].Profile, last.Profile, entries[0].Cloud, last.Cloud)
	if profile == "" {
		return entries, nil
	}
	if path := findFile(getenv, "clouds-public", ""); path != "" {
		entry, _, err := readEntry(path, "public-clouds", profile)
		if err != nil {
			return nil, err
		}
		if entry != nil {
			return append(entries, *entry), nil
		}
	}
	// The Python clients know many profiles by heart, so a missing one matters only if the address depends on it.
	if cmp.Or(entries[0].Auth["auth_url"], last.Auth["auth_url"]) == "" {
		return nil, fmt.Errorf("cloud %q uses the profile %q, which no clouds-public.yaml defines; add it there, or give the cloud an auth_url", name, profile)
	}
	return entries, nil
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

func findFile(getenv func(string) string, stem, explicit string) string {
	candidates := []string{explicit}
	for _, dir := range searchDirs(getenv) {
		candidates = append(candidates, filepath.Join(dir, stem+".yaml"), filepath.Join(dir, stem+".yml"))
	}
	for _, path := range candidates {
		if _, err := os.Stat(path); err == nil {
			return path
		}
	}
	return ""
}

// readEntry decodes only the named cloud, so that another cloud's unusual settings do no harm.
func readEntry(path, section, name string) (entry *cloudEntry, names []string, err error) {
	data, err := readSettingsFile(path)
	if err != nil {
		return nil, nil, err
	}
	var sections map[string]yaml.Node
	var clouds map[string]yaml.Node
	if err := yaml.Unmarshal(data, &sections); err != nil {
		return nil, nil, yamlError(path, err)
	}
	if node, found := sections[section]; found {
		if err := node.Decode(&clouds); err != nil {
			return nil, nil, yamlError(path, err)
		}
	}
	if node, found := clouds[name]; found {
		entry = &cloudEntry{}
		if err := node.Decode(entry); err != nil {
			return nil, nil, yamlError(path, err)
		}
	}
	return entry, slices.Sorted(maps.Keys(clouds)), nil
}

// The YAML reader quotes values and anchor names, and either can be a password.
var quotedValue = regexp.MustCompile("(?s) (`.*`|'.*')")

func yamlError(path string, err error) error {
	return fmt.Errorf("reading %s: %s", path, quotedValue.ReplaceAllString(err.Error(), ""))
}

func readSettingsFile(path string) ([]byte, error) {
	data, err := bounded.ReadFile(path, maxSettingsFileBytes)
	return charset.Decode(data), err
}

func (e *cloudEntry) overrideWith(strong cloudEntry) {
	for key, value := range strong.Auth {
		key = strings.ReplaceAll(key, "-", "_")
		e.Auth[key] = cmp.Or(value, e.Auth[key])
	}
	if strong.Verify != nil {
		e.Insecure = new(!*strong.Verify)
	}
	e.Insecure = cmp.Or(strong.Insecure, e.Insecure)
	e.Interface = cmp.Or(strong.Interface, strong.EndpointType, e.Interface)
	e.CACert, e.Cert, e.Key = cmp.Or(strong.CACert, e.CACert), cmp.Or(strong.Cert, e.Cert), cmp.Or(strong.Key, e.Key)
	e.HeatURL, e.SwiftURL, e.SenlinURL = cmp.Or(strong.HeatURL, e.HeatURL), cmp.Or(strong.SwiftURL, e.SwiftURL), cmp.Or(strong.SenlinURL, e.SenlinURL)
}

func (e *cloudEntry) settings(getenv func(string) string) Settings {
	auth := e.Auth
	ref := func(prefix string) Ref { return Ref{auth[prefix+"_id"], auth[prefix+"_name"]} }
	expand := func(path string) string {
		if rest, found := strings.CutPrefix(path, "~/"); found {
			return filepath.Join(homeDir(getenv), rest)
		}
		return path
	}
	overrides := map[string]string{Orchestration: e.HeatURL, ObjectStore: e.SwiftURL, Clustering: e.SenlinURL}
	maps.DeleteFunc(overrides, func(_, target string) bool { return target == "" })
	return Settings{
		AuthURL: auth["auth_url"], Interface: e.Interface, Token: auth["token"], Password: auth["password"],
		Credential: ref("application_credential"), CredentialSecret: auth["application_credential_secret"],
		User: Ref{auth["user_id"], auth["username"]}, Project: cmp.Or(ref("project"), ref("tenant")),
		UserDomain: ref("user_domain"), ProjectDomain: ref("project_domain"), Domain: ref("domain"),
		DefaultDomain: cmp.Or(auth["default_domain"], auth["default_domain_id"]),
		CACert:        expand(e.CACert), ClientCert: expand(e.Cert), ClientKey: expand(e.Key),
		Insecure: e.Insecure, EndpointOverrides: overrides,
	}
}

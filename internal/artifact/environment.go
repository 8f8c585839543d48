package artifact

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// MaxEnvironmentBytes limits the names and values of a node's environment together, as user data is small.
const MaxEnvironmentBytes = 4 << 10

var (
	variableName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)
	// shellVariables cannot be set in every sh, or change how it reads a script.
	shellVariables = []string{"BASHOPTS", "EUID", "IFS", "OPTIND", "PPID", "SHELLOPTS", "UID"}
)

// CheckEnvironment reports what a boot script cannot use. The error continues a sentence that starts with the
// argument's name, and shows no value, which may hold a password.
func CheckEnvironment(environment map[string]string) error {
	size := 0
	for _, name := range slices.Sorted(maps.Keys(environment)) {
		value := environment[name]
		size += len(name) + len(value)
		switch {
		case !variableName.MatchString(name):
			return fmt.Errorf("has the name %q; use letters, digits and _, and no digit first", name)
		case slices.Contains(shellVariables, name):
			return fmt.Errorf("cannot set %s, which belongs to the shell", name)
		case strings.ContainsFunc(value, unicode.IsControl):
			return fmt.Errorf("has a line end or another control character in %s", name)
		case slices.Contains([]string{"http_proxy", "https_proxy", "all_proxy"}, strings.ToLower(name)) && value != "" && !isProxy(value):
			return fmt.Errorf("must have a proxy's URL in %s, such as http://user:password@proxy:3128; pass a password through urlencode()", name)
		}
	}
	if size > MaxEnvironmentBytes {
		return fmt.Errorf("takes %d bytes, and the limit is %d", size, MaxEnvironmentBytes)
	}
	return nil
}

func isProxy(text string) bool {
	if !strings.Contains(text, "://") {
		text = "http://" + text
	}
	proxy, err := url.Parse(text)
	// curl parts the login at the first @, and would quote the rest of the password in its error.
	return err == nil && strings.Count(text, "@") <= 1 && slices.Contains([]string{"http", "https", "socks5", "socks5h"}, proxy.Scheme) && proxy.Hostname() != "" &&
		strings.Trim(proxy.Path, "/")+proxy.RawQuery+proxy.Fragment == ""
}

// SpellProxies returns the environment with its proxy settings under every name that a program may read: curl and wget
// want lower case, others upper case, and the agent knows no all_proxy.
func SpellProxies(environment map[string]string) map[string]string {
	spelled := map[string]string{}
	either := func(name string) string { return cmp.Or(environment[name], environment[strings.ToUpper(name)]) }
	for name, value := range map[string]string{
		"http_proxy":  cmp.Or(either("http_proxy"), either("all_proxy")),
		"https_proxy": cmp.Or(either("https_proxy"), either("all_proxy")),
		"no_proxy":    either("no_proxy"),
	} {
		if value != "" {
			spelled[name], spelled[strings.ToUpper(name)] = value, value
		}
	}
	maps.Copy(spelled, environment)
	return spelled
}

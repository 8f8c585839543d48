//go:build linux

// Package source reads the agent's configuration and fetches its document, as os-collect-config's collectors do.
package source

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/web"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// maxConfigBytes is generous because Heat's boot metadata may list deployments too.
const maxConfigBytes = 8 << 20

var (
	byteOrderMark = []byte("\ufeff")
	errInterval   = errors.New("polling_interval must be a number of seconds")
)

// Config is the agent's configuration file.
type Config struct {
	Collect   Collect        `json:"os-collect-config"`
	Bootstrap wire.Bootstrap `json:"heat-agent"`
}

// Collect is os-collect-config's configuration.
type Collect struct {
	// Collectors names the collectors in use. Empty means all that are configured.
	Collectors     []string              `json:"collectors"`
	PollingSeconds json.Number           `json:"polling_interval,omitempty"`
	Request        wire.RequestCollector `json:"request"`
	Heat           web.StackResource     `json:"heat"`
	CFN            CFN                   `json:"cfn"`
	Local          struct {
		Path []string `json:"path"`
	} `json:"local"`
	Zaqar struct {
		QueueID string `json:"queue_id"`
	} `json:"zaqar"`
}

// Interval returns polling_interval, or 0 if it is not set.
func (c Collect) Interval() time.Duration {
	seconds, _ := c.PollingSeconds.Float64()
	return time.Duration(min(max(seconds, 0), 24*60*60) * float64(time.Second))
}

// LoadConfig reads a configuration file: JSON like Heat's boot metadata, or os-collect-config's INI.
func LoadConfig(path string) (Config, error) {
	data, err := readFile(path, maxConfigBytes)
	if err != nil {
		return Config{}, err
	}
	config, err := parseConfig(data)
	if err != nil {
		return Config{}, fmt.Errorf("reading %s: %w", path, err)
	}
	return config, nil
}

func parseConfig(data []byte) (Config, error) {
	var config Config
	data = bytes.TrimPrefix(data, byteOrderMark)
	if bytes.IndexByte(data, 0) >= 0 {
		return config, errors.New("the file is not UTF-8 text")
	}
	if !bytes.HasPrefix(bytes.TrimSpace(data), []byte("{")) {
		return parseINI(string(data))
	}
	if err := json.Unmarshal(data, &config); err != nil && strings.Contains(err.Error(), "into Number") {
		return config, errInterval
	} else if err != nil {
		return config, describeJSON(err)
	}
	if config.Bootstrap.Format > wire.Format {
		return config, fmt.Errorf("the file has format %d, and this agent reads up to %d", config.Bootstrap.Format, wire.Format)
	}
	return config, nil
}

// describeJSON says where JSON is wrong without quoting it, as it may hold secrets.
func describeJSON(err error) error {
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("invalid JSON at byte %d", syntax.Offset)
	}
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		if mismatch.Field == "" {
			return errors.New("the JSON is not an object")
		}
		return fmt.Errorf("%q has the wrong type", mismatch.Field)
	}
	return errors.New("invalid JSON")
}

func readFile(path string, limit int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	data, err := io.ReadAll(io.LimitReader(file, limit+1))
	if int64(len(data)) > limit {
		return nil, fmt.Errorf("%s is larger than the limit of %d bytes", path, limit)
	}
	return data, err
}

// parseINI reads oslo.config's dialect: "=" or ":", optional quotes, and lists as repeated keys. Unknown keys are ignored.
func parseINI(text string) (Config, error) {
	var config Config
	collect := &config.Collect
	lists := map[string]*[]string{"default.collectors": &collect.Collectors, "local.path": &collect.Local.Path}
	values := map[string]*string{
		"default.polling_interval": (*string)(&collect.PollingSeconds),
		"request.metadata_url":     &collect.Request.MetadataURL,
		"heat.auth_url":            &collect.Heat.AuthURL,
		"heat.user_id":             &collect.Heat.UserID,
		"heat.password":            &collect.Heat.Password,
		"heat.project_id":          &collect.Heat.ProjectID,
		"heat.region_name":         &collect.Heat.Region,
		"heat.stack_id":            &collect.Heat.StackID,
		"heat.resource_name":       &collect.Heat.Name,
		"cfn.metadata_url":         &collect.CFN.MetadataURL,
		"cfn.access_key_id":        &collect.CFN.AccessKeyID,
		"cfn.secret_access_key":    &collect.CFN.SecretAccessKey,
		"cfn.stack_name":           &collect.CFN.StackName,
		"cfn.path":                 &collect.CFN.Path,
		"cfn.ca_certificate":       &collect.CFN.CAFile,
		"zaqar.queue_id":           &collect.Zaqar.QueueID,
	}
	var section string
	var continuable bool
	for index, raw := range strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text), "\n") {
		line := strings.TrimSpace(raw)
		separator := strings.IndexAny(line, "=:")
		switch {
		case line == "" || line[0] == '#' || line[0] == ';':
		case line[0] == '[' && strings.HasSuffix(line, "]"):
			section, continuable = strings.ToLower(strings.TrimSpace(line[1:len(line)-1])), false
		case separator < 0 && continuable && (raw[0] == ' ' || raw[0] == '\t'):
			// More of a value that the agent does not use, such as a long command.
		case separator < 1 || section == "" || !utf8.ValidString(line):
			return config, fmt.Errorf("the file is not a JSON object, and as INI its line %d is neither a [section] nor a key = value in one", index+1)
		default:
			key := section + "." + strings.ReplaceAll(strings.ToLower(strings.TrimSpace(line[:separator])), "-", "_")
			value := unquote(strings.TrimSpace(line[separator+1:]))
			if list := lists[key]; list != nil && value != "" {
				*list = append(*list, value)
			} else if field := values[key]; field != nil {
				*field = value
			}
			continuable = lists[key] == nil && values[key] == nil
		}
	}
	if collect.PollingSeconds != "" && json.Unmarshal([]byte(collect.PollingSeconds), new(float64)) != nil {
		return config, errInterval
	}
	return config, nil
}

func unquote(value string) string {
	if last := len(value) - 1; last > 0 && value[0] == value[last] && (value[0] == '"' || value[0] == '\'') {
		return value[1:last]
	}
	return value
}

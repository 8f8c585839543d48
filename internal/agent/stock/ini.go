//go:build linux

package stock

import (
	"encoding/json"
	"fmt"
	"strings"
	"unicode/utf8"
)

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

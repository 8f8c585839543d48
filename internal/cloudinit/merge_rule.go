package cloudinit

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/suggest"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/yaml11"
)

const (
	// DefaultMergeType appends lists, merges mappings and lets later strings win.
	DefaultMergeType = "list(append)+dict(no_replace,recurse_list,recurse_str)+str()"
	// replaceMergeType is what cloud-init does with a part that states no rule.
	replaceMergeType = "dict(replace)+list()+str()"
)

var (
	mergerPattern = regexp.MustCompile(`^([a-z_]+)\(([a-z_, ]*)\)$`)
	mergerNames   = []string{"list", "dict", "str"}
	// Some of these do nothing, but cloud-init's manual uses them.
	mergerSettings = map[string][]string{
		"list": {"append", "prepend", "replace", "no_replace", "recurse_list", "recurse_array", "recurse_dict", "recurse_str"},
		"dict": {"replace", "no_replace", "allow_delete", "recurse_list", "recurse_array", "recurse_dict", "recurse_str"},
		"str":  {"append", "replace", "no_replace"},
	}
	errRuleForm = errors.New("write it on one line, like " + DefaultMergeType)
)

// rule holds the settings of each merger that is named.
type rule map[string][]string

func (r rule) has(merger string, settings ...string) bool {
	return slices.ContainsFunc(r[merger], func(setting string) bool { return slices.Contains(settings, setting) })
}

func (r rule) names(merger string) bool {
	_, named := r[merger]
	return named
}

// recurses reports whether the list or dict merger hands a later value of this kind on to be merged.
func (r rule) recurses(merger string, later yaml11.Kind) bool {
	switch later {
	case yaml11.List:
		return r.has(merger, "recurse_list", "recurse_array")
	case yaml11.String:
		return r.has(merger, "recurse_str")
	case yaml11.Map:
		return merger == "dict" || r.has(merger, "recurse_dict")
	}
	return false
}

// add keeps the first mention of a merger, as cloud-init does.
func (r rule) add(merger string, settings []string) error {
	if !slices.Contains(mergerNames, merger) {
		return fmt.Errorf("cloud-init has no merger %q; %s", showKey(merger), suggest.Hint(merger, mergerNames))
	}
	for _, setting := range settings {
		if !slices.Contains(mergerSettings[merger], setting) {
			return fmt.Errorf("cloud-init would ignore %q in %s(); %s", showKey(setting), merger, suggest.Hint(setting, mergerSettings[merger]))
		}
	}
	if !r.names(merger) {
		r[merger] = settings
	}
	return nil
}

func (r rule) addText(text string) error {
	const longestRule = 500
	if len(text) > longestRule {
		return errRuleForm
	}
	for term := range strings.SplitSeq(strings.ReplaceAll(strings.ToLower(text), "-", "_"), "+") {
		term = strings.Trim(term, " ")
		if term == "" {
			continue
		}
		match := mergerPattern.FindStringSubmatch(term)
		if match == nil {
			return errRuleForm
		}
		var settings []string
		for setting := range strings.SplitSeq(match[2], ",") {
			setting = strings.TrimSpace(setting)
			if setting != "" {
				settings = append(settings, setting)
			}
		}
		if err := r.add(match[1], settings); err != nil {
			return err
		}
	}
	return nil
}

func parseRule(text string) (rule, error) {
	parsed := rule{}
	return parsed, parsed.addText(text)
}

// ruleOf returns the rule that cloud-init merges the part by: what its content says, then its header.
func ruleOf(part *leaf) (rule, error) {
	merged := rule{}
	for _, key := range []string{"merge_how", "merge_type"} {
		if stated := part.config.Fields[key]; stated != nil && stated.Kind != yaml11.Null {
			if err := merged.addValue(stated); err != nil {
				return nil, fmt.Errorf("line %d: %s: %w", stated.Line, key, err)
			}
			break
		}
	}
	if err := merged.addText(part.MergeType); err != nil {
		return nil, err
	}
	if len(merged) == 0 {
		return parseRule(replaceMergeType)
	}
	if !merged.names("dict") {
		return nil, errors.New("cloud-init would ignore it: its merge_type has no dict(); add one, as in " + DefaultMergeType)
	}
	return merged, nil
}

func (r rule) addValue(stated *yaml11.Node) error {
	errForm := errors.New("it must be a string, or a list of mappings with name and settings")
	switch stated.Kind {
	case kindUnknown:
		return nil
	case yaml11.String:
		return r.addText(strings.Join(strings.Fields(stated.Text), " "))
	case yaml11.List:
	default:
		return errForm
	}
	for _, item := range stated.Items {
		var name string
		var listed []*yaml11.Node
		given := item.Fields["settings"]
		switch {
		case given != nil && given.Kind == yaml11.List:
			name, listed = stringField(item, "name"), given.Items
		case given != nil && given.Kind == yaml11.String:
			name, listed = stringField(item, "name"), []*yaml11.Node{given}
		case len(item.Items) > 0:
			name, listed = item.Items[0].Text, item.Items[1:]
		default:
			return errForm
		}
		var settings []string
		for _, setting := range listed {
			settings = append(settings, strings.Fields(strings.ReplaceAll(setting.Text, ",", " "))...)
		}
		if err := r.add(strings.TrimSpace(name), settings); err != nil {
			return err
		}
	}
	return nil
}

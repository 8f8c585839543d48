package userdata

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/cloudinit"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/jsonvalue"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/provider/tf"
)

// bundleSpec is a bundle's arguments in plain Go.
type bundleSpec struct {
	parts   []cloudinit.Part
	options cloudinit.Options
	// configIDs holds, by a part's place in parts, the config that its content comes from. Until fetched, the part is unknown.
	configIDs map[int]string
}

func (b bundleSpec) render() (cloudinit.Result, error) {
	return cloudinit.Multipart(b.parts, b.options)
}

// readBundleParts reads a list in which anything may be unknown. allowIDs says whether a cloud is at hand for config_id.
func readBundleParts(value attr.Value, allowIDs bool) (bundleSpec, error) {
	if tf.Underlying(value).IsUnknown() {
		return bundleSpec{parts: []cloudinit.Part{{Unknown: true}}}, nil
	}
	items, isList := tf.Elements(value)
	if _, isSet := tf.Underlying(value).(types.Set); isSet {
		return bundleSpec{}, errors.New("parts must be a list: a set has no order")
	}
	if !isList {
		return bundleSpec{}, fmt.Errorf("parts must be a list of strings or objects, not %s", kindOfValue(value))
	}
	spec := bundleSpec{configIDs: map[int]string{}}
	for index, item := range items {
		if tf.Underlying(item).IsNull() {
			continue
		}
		part, configID, err := readBundlePart(item, allowIDs)
		if err != nil {
			return bundleSpec{}, fmt.Errorf("parts[%d] %w", index, err)
		}
		if configID != "" {
			spec.configIDs[len(spec.parts)] = configID
		}
		part.Index = index
		spec.parts = append(spec.parts, part)
	}
	return spec, nil
}

func readBundlePart(item attr.Value, allowIDs bool) (part cloudinit.Part, configID string, err error) {
	if text, isString := tf.Underlying(item).(types.String); isString || !tf.IsSet(item) {
		return cloudinit.Part{Content: text.ValueString(), Unknown: !tf.IsSet(item)}, "", nil
	}
	fields, isObject := tf.Fields(item)
	if _, isList := tf.Elements(item); isList {
		return part, "", errors.New("is a list, not a string or an object; join lists of parts with concat()")
	} else if !isObject {
		return part, "", fmt.Errorf("must be a string or an object, not %s", kindOfValue(item))
	}
	given := func(key string) bool { return fields[key] != nil && !tf.Underlying(fields[key]).IsNull() }
	known := func(key string) bool { return fields[key] != nil && tf.IsSet(fields[key]) }

	unknown, err := readStringFields(fields, map[string]*string{
		"content": &part.Content, "config_id": &configID, "content_type": &part.ContentType, "filename": &part.Filename, "merge_type": &part.MergeType,
	})
	switch {
	case err != nil && !known("config_id") && !isStringValue(fields["content"]):
		return part, "", fmt.Errorf("%w (to use an object as a cloud-config, pass it through provider::heat::cloud_config)", err)
	case err != nil:
		return part, "", err
	case known("config_id") && !allowIDs:
		return part, "", errors.New("has a config_id, but a function cannot reach the cloud; pass the config's text as content, or use heat_multipart_mime")
	case known("content") && known("config_id"):
		return part, "", errors.New("has both content and config_id; give one")
	case !given("content") && !given("config_id"):
		return part, "", errors.New("needs content or config_id; pass null in its place to leave a part out")
	case known("config_id") && configID == "":
		return part, "", errors.New("has an empty config_id")
	case unknown:
		return cloudinit.Part{Unknown: true}, "", nil
	}
	part.Unknown = configID != ""
	return part, configID, nil
}

// readStringFields fills in the targets from an object that may have no other keys. Null is absent.
func readStringFields(fields map[string]attr.Value, targets map[string]*string) (someUnknown bool, err error) {
	keys := slices.Sorted(maps.Keys(targets))
	if err := tf.CheckKeys(fields, keys...); err != nil {
		return false, err
	}
	for _, key := range keys {
		if fields[key] == nil {
			continue
		}
		field := tf.Underlying(fields[key])
		switch {
		case field.IsUnknown():
			someUnknown = true
		case field.IsNull():
		case !isStringValue(field):
			return false, fmt.Errorf("has %s as its %s, which must be a string", kindOfValue(field), key)
		default:
			*targets[key] = field.(types.String).ValueString()
		}
	}
	return someUnknown, nil
}

func isStringValue(value attr.Value) bool {
	_, isString := tf.Underlying(value).(types.String)
	return isString
}

// kindOfValue names the type of a value whose insides may be unknown.
func kindOfValue(value attr.Value) string {
	if _, isList := tf.Elements(value); isList {
		return "a list"
	}
	if _, isObject := tf.Fields(value); isObject {
		return "an object"
	}
	plain, _ := tf.GoValue(value)
	return jsonvalue.Kind(plain)
}

package wire

import (
	"encoding/json"
	"errors"
	"strings"
)

// CheckHookConfig reports what is sure to fail in the hook that the config's group names.
// The provider calls it at plan time, before get_input is resolved. Errors never quote the config's values.
func CheckHookConfig(config Config) error {
	if config.Group == GroupScript {
		return checkScript(config.Config)
	}
	return nil
}

func checkScript(config json.RawMessage) error {
	var script string
	if json.Unmarshal(config, &script) != nil {
		return errors.New(`the config of group "script" must be text`)
	}
	firstLine, _, _ := strings.Cut(script, "\n")
	switch {
	case strings.HasPrefix(script, "\ufeff"):
		return errors.New("the script starts with a byte order mark, which hides its #! line; save it as UTF-8 without one")
	case strings.HasSuffix(firstLine, "\r"):
		return errors.New(`the script has Windows line ends, which a shell takes as part of each command; save it with LF, or use replace(file("..."), "\r\n", "\n")`)
	}
	return nil
}

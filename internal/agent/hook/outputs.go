package hook

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/bounded"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

const outputsName = "output"

// OutputsPath is the value of wire.InputOutputsPath. An output's file is this, a dot and the output's name.
func (j Job) OutputsPath() string {
	return filepath.Join(j.WorkDir, outputsName)
}

// WithOutputFiles adds each output that has a file. A failed job has outputs too: error outputs, for one.
func (j Job) WithOutputFiles(exit Exit) Exit {
	names, err := j.outputNames()
	if err != nil {
		return exit.Failing(err.Error())
	}
	for _, name := range names {
		text, err := j.readOutput(name, exit)
		switch {
		case err == nil:
			exit.SetOutput(name, text)
		case !errors.Is(err, fs.ErrNotExist):
			exit = exit.Failing(fmt.Sprintf("output %q: %v", name, err))
		}
	}
	return exit
}

// outputNames returns the declared outputs or, if the config takes any, those that have a file.
func (j Job) outputNames() (names []string, err error) {
	if !j.Config.Extras().AnyOutputs {
		for _, output := range j.Config.Outputs {
			names = append(names, output.Name)
		}
		return names, nil
	}
	dir, err := os.Open(j.WorkDir)
	if err == nil {
		defer func() { _ = dir.Close() }()
	}
	for err == nil {
		var files []string
		files, err = dir.Readdirnames(wire.MaxUndeclaredOutputs)
		for _, file := range files {
			if name, isOutput := strings.CutPrefix(file, outputsName+"."); isOutput {
				names = append(names, name)
			}
		}
		if len(names) > wire.MaxUndeclaredOutputs {
			return nil, fmt.Errorf("the script wrote more outputs than the limit of %d; put several in one, as JSON", wire.MaxUndeclaredOutputs)
		}
	}
	if !errors.Is(err, io.EOF) && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("listing the outputs: %w", err)
	}
	slices.Sort(names)
	return names, nil
}

func (j Job) readOutput(name string, exit Exit) (string, error) {
	switch {
	case j.Config.Extras().AnyOutputs && wire.IsReservedOutput(name):
		return "", errors.New("the run's result uses this name itself; choose another")
	case name == "" || !utf8.ValidString(name) || strings.ContainsFunc(name, func(r rune) bool { return r < ' ' }):
		return "", errors.New("a name must be UTF-8 text that is not empty and has no control character")
	case j.user == nil:
		return exit.ReadOutput(j.OutputsPath() + "." + name)
	default:
		file, err := j.user.open(j.WorkDir, outputsName+"."+name)
		if err != nil {
			return "", err
		}
		defer func() { _ = file.Close() }()
		return outputText(bounded.ReadAll(file, int64(exit.roomForOutputs())))
	}
}

// SetOutput gives an output its text.
func (e *Exit) SetOutput(name, text string) {
	if e.Outputs == nil {
		e.Outputs = map[string]json.RawMessage{}
	}
	e.Outputs[name] = wire.Quote(text)
}

func (e Exit) roomForOutputs() int {
	room := wire.MaxResultBytes
	for _, value := range e.Outputs {
		room -= len(value)
	}
	return max(room, 0)
}

// ReadOutput reads the text of one more output from a file, if it fits beside those that the exit has.
func (e Exit) ReadOutput(path string) (string, error) {
	return outputText(bounded.ReadRegular(path, int64(e.roomForOutputs())))
}

func outputText(content []byte, err error) (string, error) {
	if errors.Is(err, bounded.ErrTooLarge) {
		return "", fmt.Errorf("the file is too large: all outputs together hold %d bytes", wire.MaxResultBytes)
	}
	if err == nil && !utf8.Valid(content) {
		return "", errors.New("the file is not UTF-8 text; encode it as base64")
	}
	return string(content), err
}
